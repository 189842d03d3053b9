#pragma once

#include <array>
#include <map>
#include <string>
#include <vector>

#include "server/base/status.h"
#include "server/service/methods.h"

namespace scorenet {

// Who makes a call, as the transport knows them.
struct Caller {
  // The bearer token, or "". A view into the call.
  std::string_view token;
  // Whether it presented a certificate signed by the client CA, and that certificate's common and alternative
  // names.
  bool has_certificate = false;
  std::vector<std::string> certificate_names;
  // For the log. It is needed only for an admin's calls.
  std::string address;
};

// The token in the value of an Authorization header, or "".
std::string_view BearerToken(std::string_view authorization);

// Authentication and roles. With neither tokens nor certificates, every admitted caller is an admin.
// Thread-safe once set up.
class Access {
 public:
  absl::Status AddToken(Role role, std::string name, std::string_view token);
  // Each line is `predict|admin NAME TOKEN`, `predict|admin certificate:NAME`, blank, or a comment from #.
  absl::Status AddTokens(const std::string& lines);
  void RequireCertificate() { requires_certificate_ = true; }

  bool requires_certificate() const { return requires_certificate_; }
  bool authenticates() const { return requires_certificate_ || !tokens_.empty(); }

  // The name of the caller's token, or "" where there are no tokens.
  absl::StatusOr<std::string_view> Admit(const Caller& caller, Role role) const;

 private:
  using Digest = std::array<unsigned char, 32>;
  struct Token {
    Digest digest;
    Role role;
    std::string name;
  };

  static Digest DigestOf(std::string_view token);

  std::vector<Token> tokens_;
  std::map<std::string, Role> certificate_roles_;
  bool requires_certificate_ = false;
};

}  // namespace scorenet
