#include "hub.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <curl/curl.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <memory>

#include "failure.h"
#include "output/terminal.h"
#include "wire/encoder_files.h"

namespace scorenet::cli {
namespace {

namespace fs = std::filesystem;

std::string VariableOr(const char* name, const std::string& otherwise) {
  const char* value = std::getenv(name);
  return value != nullptr && *value != '\0' ? value : otherwise;
}

std::string FirstWordOf(const fs::path& path) {
  std::string word;
  std::ifstream(path) >> word;
  return word;
}

// NAME or OWNER/NAME, and so safe in a URL and in a path.
bool IsHubName(std::string_view name) {
  const auto is_allowed = [](char c) {
    return absl::ascii_isalnum(c) || std::string_view("-_./").contains(c);
  };
  return std::ranges::all_of(name, is_allowed) && std::ranges::count(name, '/') <= 1 &&
         absl::ascii_isalnum(name.front()) && absl::ascii_isalnum(name.back()) && !name.contains("..");
}

bool IsCommit(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, absl::ascii_isxdigit);
}

// One file's download, into a temporary file that is removed unless it is kept.
class Download {
 public:
  Download(std::string name, const fs::path& folder)
      : name_(std::move(name)), path_(folder / fmt::format("{}.{}.incomplete", name_, getpid())) {}
  ~Download() {
    std::error_code ignored;
    fs::remove(path_, ignored);
  }

  // The HTTP status. libcurl does not pass the token on to another host.
  long Run(const std::string& url, const std::string& token) {
    file_.open(path_, std::ios::binary);
    CURL* const curl = curl_.get();
    curl_easy_setopt(curl, CURLOPT_URL, url.c_str());
    curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, 1L);
    curl_easy_setopt(curl, CURLOPT_MAXREDIRS, 10L);
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "scorenet/" SCORENET_VERSION);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, 30L);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, 300L);
    // A bundled libcurl would look for the authorities where it was built.
    const char* bundle = std::getenv("SSL_CERT_FILE");
    curl_easy_setopt(curl, CURLOPT_CAINFO, bundle != nullptr ? bundle : "/etc/ssl/certs/ca-certificates.crt");
    if (!token.empty()) {
      curl_easy_setopt(curl, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
      curl_easy_setopt(curl, CURLOPT_XOAUTH2_BEARER, token.c_str());
    }
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, &Download::OnData);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, this);
    const CURLcode result = curl_easy_perform(curl);
    file_.close();
    if (!file_) throw Failure("cannot write {}", path_.string());
    if (result != CURLE_OK)
      throw Failure("cannot download the encoder's {}: {}; --encoder also takes a folder", name_,
                    curl_easy_strerror(result));
    long status = 0;
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
    return status;
  }

  // The commit that the hub answered from, or "".
  std::string Commit() const {
    curl_header* header = nullptr;
    const bool is_given =
        curl_easy_header(curl_.get(), "x-repo-commit", 0, CURLH_HEADER, 0, &header) == CURLHE_OK;
    return is_given && IsCommit(header->value) ? header->value : "";
  }

  bool IsJsonObject() const { return FirstWordOf(path_).starts_with('{'); }

  void KeepIn(const fs::path& folder) const {
    fs::create_directories(folder);
    fs::rename(path_, folder / name_);
  }

 private:
  static size_t OnData(const char* data, size_t /*one*/, size_t size, void* download) {
    auto& self = *static_cast<Download*>(download);
    self.file_.write(data, static_cast<std::streamsize>(size));
    if (const auto now = std::chrono::steady_clock::now();
        now > self.shown_at_ + std::chrono::milliseconds(500)) {
      curl_off_t total = 0;
      curl_easy_getinfo(self.curl_.get(), CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &total);
      const std::streamoff done = self.file_.tellp();
      self.bar_.Show("downloading", total > 0 ? static_cast<double>(done) / static_cast<double>(total) : 0,
                     fmt::format("{} MB of {}", done >> 20, self.name_));
      self.shown_at_ = now;
    }
    return self.file_ ? size : 0;
  }

  std::string name_;
  fs::path path_;
  std::ofstream file_;
  std::unique_ptr<CURL, void (*)(CURL*)> curl_{curl_easy_init(), curl_easy_cleanup};
  ProgressBar bar_;
  std::chrono::steady_clock::time_point shown_at_ = std::chrono::steady_clock::now();
};

bool IsComplete(const fs::path& folder) {
  const auto has = [&](const char* name) { return fs::exists(folder / name); };
  return has("config.json") && has("model.safetensors") &&
         (has("tokenizer.json") || (has("vocab.txt") && has("tokenizer_config.json")));
}

}  // namespace

std::string FetchFromHub(const std::string& name) {
  if (!IsHubName(name))
    throw Failure("--encoder {} is neither a folder nor a name on the Hugging Face Hub", name);
  const fs::path home = VariableOr(
      "HF_HOME", VariableOr("XDG_CACHE_HOME", VariableOr("HOME", ".") + "/.cache") + "/huggingface");
  const fs::path repository = fs::path(VariableOr("HF_HUB_CACHE", home / "hub")) /
                              ("models--" + absl::StrReplaceAll(name, {{"/", "--"}}));
  std::string commit = FirstWordOf(repository / "refs/main");
  const auto snapshot = [&] { return repository / "snapshots" / (IsCommit(commit) ? commit : "main"); };
  if (IsComplete(snapshot())) return snapshot();

  std::string endpoint = VariableOr("HF_ENDPOINT", "https://huggingface.co");
  endpoint.erase(endpoint.find_last_not_of('/') + 1);
  const std::string token = VariableOr("HF_TOKEN", FirstWordOf(home / "token"));
  fs::create_directories(repository.parent_path());
  commit.clear();
  for (const std::string_view file : kEncoderFileNames) {
    const bool is_first = file == kEncoderFileNames.front();
    if (!is_first && fs::exists(snapshot() / (file == "model.safetensors" ? file : "tokenizer.json")))
      continue;
    Download download(std::string(file), repository.parent_path());
    // The first answer names a commit, and the other files are asked for at that commit.
    const long status = download.Run(
        fmt::format("{}/{}/resolve/{}/{}", endpoint, name, commit.empty() ? "main" : commit, file), token);
    if (status == 404 && !is_first) continue;
    if (is_first && (status == 401 || status == 403 || status == 404))
      throw Failure(
          "--encoder {} is no folder, and the hub has no such model, or needs HF_TOKEN for it (HTTP {})",
          name, status);
    if (status != 200) throw Failure("cannot download the encoder's {}: HTTP {}", file, status);
    // A proxy's login page would stay in the cache for good.
    if (file.ends_with(".json") && !download.IsJsonObject())
      throw Failure("cannot download the encoder's {}: {} did not answer with JSON", file, endpoint);
    if (is_first) commit = download.Commit();
    download.KeepIn(snapshot());
  }
  if (!commit.empty() && IsComplete(snapshot())) {
    fs::create_directories(repository / "refs");
    std::ofstream(repository / "refs/main") << commit;
  }
  return snapshot();
}

}  // namespace scorenet::cli
