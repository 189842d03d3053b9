#pragma once

#include <array>
#include <string>
#include <vector>

#include "server/base/status.h"
#include "server/rpc/methods.h"

namespace grpc {
class ServerContext;
}

namespace scorenet {

// Who may call. With no tokens, whoever gets through is an admin. Thread-safe once it is set up.
class Access {
 public:
  absl::Status AddToken(Role role, std::string name, std::string_view token);
  // Each line is `predict|admin NAME TOKEN`, blank, or a comment from #.
  absl::Status AddTokens(const std::string& lines);
  void RequireCertificate() { requires_certificate_ = true; }

  bool authenticates() const { return requires_certificate_ || !tokens_.empty(); }

  // The name of the caller's token, or "" where there are no tokens.
  absl::StatusOr<std::string_view> Admit(const grpc::ServerContext& context, Role role) const;

 private:
  using Digest = std::array<unsigned char, 32>;
  struct Token {
    Digest digest;
    Role role;
    std::string name;
  };

  static Digest DigestOf(std::string_view token);

  std::vector<Token> tokens_;
  bool requires_certificate_ = false;
};

}  // namespace scorenet
