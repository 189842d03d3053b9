#include "server/service/access.h"

#include <openssl/crypto.h>
#include <openssl/sha.h>

#include <algorithm>
#include <optional>
#include <sstream>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"

namespace scorenet {
namespace {

constexpr size_t kShortestToken = 16;

}  // namespace

std::string_view BearerToken(std::string_view authorization) {
  const bool is_bearer = absl::StartsWithIgnoreCase({authorization.data(), authorization.size()}, "Bearer ");
  return is_bearer ? authorization.substr(sizeof("Bearer ") - 1) : std::string_view();
}

Access::Digest Access::DigestOf(std::string_view token) {
  Digest digest;
  SHA256(reinterpret_cast<const unsigned char*>(token.data()), token.size(), digest.data());
  return digest;
}

absl::Status Access::AddToken(Role role, std::string name, std::string_view token) {
  if (token.size() < kShortestToken || !std::ranges::all_of(token, absl::ascii_isgraph)) {
    return Invalid(
        "the token of {} must have at least {} printable ASCII characters and no spaces; `openssl rand -hex "
        "32` makes one",
        Quoted(name), kShortestToken);
  }
  const Digest digest = DigestOf(token);
  if (std::ranges::contains(tokens_, digest, &Token::digest))
    return Invalid("the token of {} is given twice", Quoted(name));
  tokens_.push_back({digest, role, std::move(name)});
  return absl::OkStatus();
}

absl::Status Access::AddTokens(const std::string& lines) {
  std::istringstream file(lines);
  const size_t before = tokens_.size() + certificate_roles_.size();
  size_t number = 0;
  for (std::string line; std::getline(file, line);) {
    ++number;
    std::string role;
    std::string name;
    std::string token;
    std::string rest;
    std::istringstream(line) >> role >> name >> token >> rest;
    if (role.empty() || role.starts_with('#')) continue;
    constexpr std::string_view kCertificate = "certificate:";
    if ((role == "admin" || role == "predict") && name.starts_with(kCertificate) &&
        (token.empty() || token.starts_with('#'))) {
      if (!requires_certificate_)
        return Invalid("line {} of the tokens file names a certificate, but the server asks clients for none",
                       number);
      certificate_roles_[name.substr(kCertificate.size())] = role == "admin" ? Role::kAdmin : Role::kPredict;
      continue;
    }
    if ((role != "admin" && role != "predict") || token.empty() || !(rest.empty() || rest.starts_with('#'))) {
      return Invalid(
          "line {} of the tokens file is not `ROLE NAME TOKEN` or `ROLE certificate:NAME`, with the role "
          "predict or admin",
          number);
    }
    RETURN_IF_ERROR(AddToken(role == "admin" ? Role::kAdmin : Role::kPredict, name, token));
  }
  return tokens_.size() + certificate_roles_.size() > before ? absl::OkStatus()
                                                             : Invalid("the tokens file has no tokens");
}

absl::StatusOr<std::string_view> Access::Admit(const Caller& caller, Role role) const {
  if (requires_certificate_ && !caller.has_certificate) {
    return absl::UnauthenticatedError("this server needs a client certificate");
  }
  if (!authenticates()) return "";
  // A certificate that the file does not name may predict, unless there are tokens; then it needs one.
  std::optional<Role> certified = tokens_.empty() ? std::optional(Role::kPredict) : std::nullopt;
  for (const std::string& name : caller.certificate_names) {
    if (const auto found = certificate_roles_.find(name); found != certificate_roles_.end())
      certified = std::max(certified.value_or(Role::kPredict), found->second);
  }
  if (certified >= role) return "";
  if (certified && (tokens_.empty() || caller.token.empty()))
    return absl::PermissionDeniedError(
        "this certificate may only predict; the tokens file can give its name the admin role");
  // Constant-time comparison with every token's digest, so that timing reveals nothing.
  const Digest offered = DigestOf(caller.token);
  const Token* match = nullptr;
  for (const Token& token : tokens_)
    match = CRYPTO_memcmp(token.digest.data(), offered.data(), offered.size()) == 0 ? &token : match;
  if (match == nullptr) {
    return absl::UnauthenticatedError(
        "the token is missing or wrong; send it as `authorization: Bearer TOKEN`");
  }
  if (match->role < role)
    return absl::PermissionDeniedError("this token may only predict; the call needs an admin token");
  return match->name;
}

}  // namespace scorenet
