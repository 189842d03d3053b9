#include "server/http/guards.h"

#include <absl/strings/ascii.h>
#include <arpa/inet.h>

#include "server/http/listener/errors.h"

namespace scorenet {
namespace {

// Without its port.
std::string HostName(std::string_view host) {
  const size_t end = host.starts_with('[') ? host.find(']') + 1 : host.find(':');
  return absl::AsciiStrToLower(std::string(host.substr(0, end)));
}

bool IsAddress(const std::string& name) {
  in_addr address{};
  return name.starts_with('[') || inet_pton(AF_INET, name.c_str(), &address) == 1;
}

}  // namespace

absl::Status SiteGuard::Check(const Connection& request) const {
  const auto is_named = [this](const std::string& host) {
    return std::ranges::any_of(names, [&](const std::string& name) { return HostName(name) == host; });
  };
  const std::string_view host = request.Header("Host");
  if (checks_host) {
    const std::string name = HostName(host);
    if (!IsAddress(name) && name != "localhost" && !is_named(name))
      return Error(absl::StatusCode::kPermissionDenied,
                   "this server does not answer to the name {}; add it to its HTTP hosts", Quoted(name));
  }
  const std::string_view origin = request.Header("Origin");
  const std::string_view origin_host = origin.substr(origin.rfind('/') + 1);
  // Browsers leave Origin off some requests, and then say this. A link may lead to the console's page.
  const std::string_view site = request.Header("Sec-Fetch-Site");
  const bool is_foreign =
      origin.empty() ? (site == "cross-site" || site == "same-site") && request.target() != "/"
                     : origin_host != host && !(site == "same-origin" && is_named(HostName(origin_host)));
  return is_foreign ? absl::PermissionDeniedError("this server does not answer the pages of other sites")
                    : absl::OkStatus();
}

absl::Status CheckContentType(const Connection& request) {
  const std::string_view header = request.Header("Content-Type");
  const std::string type = absl::AsciiStrToLower(std::string(header.substr(0, header.find_first_of("; "))));
  // Some of the Open Inference Protocol's clients send no type.
  const bool may_lack_type = request.is_body_whole() || request.target().starts_with("/v2/");
  if (type == "application/json" || type == "application/octet-stream" || (type.empty() && may_lack_type))
    return absl::OkStatus();
  return WithHttpStatus(
      415,
      Invalid("send the header \"Content-Type: application/json\", or application/octet-stream for a file"));
}

}  // namespace scorenet
