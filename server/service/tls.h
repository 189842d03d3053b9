#pragma once

#include <string>

namespace scorenet {

// PEM text. With no certificate there is no TLS.
struct TlsIdentity {
  std::string certificate;
  std::string key;
  // The authority of clients' certificates, or "".
  std::string client_authority;
};

}  // namespace scorenet
