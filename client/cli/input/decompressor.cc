#include "input/decompressor.h"

#include <archive.h>
#include <archive_entry.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "failure.h"
#include "input/gunzipper.h"

namespace scorenet::cli {
namespace {

// What macOS and others add to an archive.
bool IsClutter(std::string_view path) {
  return path.starts_with("__MACOSX/") || path.substr(path.rfind('/') + 1).starts_with('.');
}

}  // namespace

std::string UnreadFormat(const std::string& name, const std::string& format) {
  return fmt::format(
      "{} is {}, which is not read. The formats that are read are CSV, TSV, JSON Lines and LIBSVM; "
      "save it as one of them",
      name, format);
}

Decompressor::Decompressor(const std::string& path)
    : name_(path == "-" ? "standard input" : path), archive_(archive_read_new(), archive_read_free) {
  std::FILE* const file = path == "-" ? fdopen(dup(STDIN_FILENO), "rb") : std::fopen(path.c_str(), "rb");
  if (file == nullptr) throw Failure("cannot open {}: {}", name_, std::generic_category().message(errno));
  source_ = std::make_unique<Gunzipper>(file);
  for (const auto support :
       {archive_read_support_filter_bzip2, archive_read_support_filter_xz, archive_read_support_filter_zstd,
        archive_read_support_format_zip_streamable, archive_read_support_format_tar,
        archive_read_support_format_raw, archive_read_support_format_empty}) {
    support(archive_.get());
  }
  // Otherwise the second of two joined tar files is passed over in silence.
  archive_read_set_options(archive_.get(), "tar:read_concatenated_archives");
  const auto read = [](archive* /*reader*/, void* self, const void** bytes) -> la_ssize_t {
    auto& own = *static_cast<Decompressor*>(self);
    const std::string_view piece = own.source_->Next();
    *bytes = piece.data();
    own.bytes_given_ += std::ssize(piece);
    return own.source_->problem().empty() ? std::ssize(piece) : ARCHIVE_FATAL;
  };
  if (archive_read_open(archive_.get(), this, nullptr, read, nullptr) != ARCHIVE_OK) Fail();
  const std::string first = NextFile();
  at_end_ = first.empty();
  if (first.ends_with(".xml") || first.ends_with(".rels") || first == "mimetype")
    throw Failure("{}", UnreadFormat(name_, "an Excel workbook or another office document"));
}

Decompressor::~Decompressor() = default;

void Decompressor::Fail() const {
  if (!source_->problem().empty()) throw Failure("cannot read {}: {}", name_, source_->problem());
  const char* problem = archive_error_string(archive_.get());
  throw Failure("cannot read {}: {}", name_, problem != nullptr ? problem : "it is damaged");
}

std::string Decompressor::NextFile() {
  while (true) {
    archive_entry* entry = nullptr;
    const int status = archive_read_next_header(archive_.get(), &entry);
    // libarchive takes a failure in the first bytes for an empty file.
    if (!source_->problem().empty()) Fail();
    if (status == ARCHIVE_EOF) return "";
    // A warning is about the name's encoding.
    if (status < ARCHIVE_WARN) Fail();
    const char* path = archive_entry_pathname(entry);
    if (archive_entry_filetype(entry) == AE_IFREG && (path == nullptr || !IsClutter(path)))
      return path != nullptr && *path != '\0' ? path : "?";
  }
}

void Decompressor::CheckNothingFollows() {
  if (!NextFile().empty()) throw Failure("{} holds several files; unpack it, and give one of them", name_);
  // libarchive stops in silence at bytes that start no bzip2 stream.
  if (archive_format(archive_.get()) == ARCHIVE_FORMAT_RAW &&
      archive_filter_bytes(archive_.get(), -1) < bytes_given_)
    throw Failure("cannot read {}: other bytes follow its compressed data", name_);
}

size_t Decompressor::Read(char* bytes, size_t size) {
  size_t filled = 0;
  while (filled < size && !at_end_) {
    const la_ssize_t count = archive_read_data(archive_.get(), bytes + filled, size - filled);
    if (count < 0) Fail();
    filled += count;
    at_end_ = count == 0;
    if (at_end_) CheckNothingFollows();
  }
  return filled;
}

}  // namespace scorenet::cli
