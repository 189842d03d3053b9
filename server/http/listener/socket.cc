#include "server/http/listener/socket.h"

#include <openssl/x509v3.h>

namespace scorenet {
namespace {

std::string TextOf(const ASN1_STRING* text) {
  return {reinterpret_cast<const char*>(ASN1_STRING_get0_data(text)),
          static_cast<size_t>(ASN1_STRING_length(text))};
}

void AddAlternativeName(const GENERAL_NAME& name, std::vector<std::string>& names) {
  if (name.type == GEN_DNS || name.type == GEN_URI || name.type == GEN_EMAIL)
    names.push_back(TextOf(name.d.ia5));
  if (name.type != GEN_IPADD) return;
  const std::string bytes = TextOf(name.d.iPAddress);
  std::array<char, INET6_ADDRSTRLEN> text{};
  if ((bytes.size() == 4 || bytes.size() == 16) &&
      inet_ntop(bytes.size() == 4 ? AF_INET : AF_INET6, bytes.data(), text.data(), text.size()) != nullptr)
    names.emplace_back(text.data());
}

}  // namespace

asio::ssl::context MakeTlsContext(const TlsIdentity& identity) {
  asio::ssl::context context(asio::ssl::context::tls_server);
  SSL_CTX_set_min_proto_version(context.native_handle(), TLS1_2_VERSION);
  context.use_certificate_chain(asio::buffer(identity.certificate));
  context.use_private_key(asio::buffer(identity.key), asio::ssl::context::pem);
  if (identity.client_authority.empty()) return context;
  // A certificate is verified in the handshake but required by each call, so that probes need none.
  context.add_certificate_authority(asio::buffer(identity.client_authority));
  context.set_verify_mode(asio::ssl::verify_peer);
  // Without this, OpenSSL fails every client that resumes a session.
  constexpr std::array<unsigned char, 1> kSessionContext = {1};
  SSL_CTX_set_session_id_context(context.native_handle(), kSessionContext.data(), kSessionContext.size());
  return context;
}

Socket::Socket(Tcp tcp, asio::ssl::context* tls) : tcp_(std::move(tcp)) {
  const int on = 1;
  setsockopt(tcp_.native_handle(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on));
  if (tls != nullptr) tls_.emplace(tcp_, *tls);
}

void Socket::Handshake(const Done& done) {
  if (!tls_) return done({}, 0);
  tls_->async_handshake(asio::ssl::stream_base::server,
                        [done](boost::system::error_code error) { done(error, 0); });
}

void Socket::ReadSome(asio::mutable_buffer buffer, Done done) {
  tls_ ? tls_->async_read_some(buffer, std::move(done)) : tcp_.async_read_some(buffer, std::move(done));
}

void Socket::WriteSome(const std::array<asio::const_buffer, 2>& buffers, Done done) {
  tls_ ? tls_->async_write_some(buffers, std::move(done)) : tcp_.async_write_some(buffers, std::move(done));
}

void Socket::ReadCertificate(Caller& caller) {
  const X509* certificate = tls_ ? SSL_get0_peer_certificate(tls_->native_handle()) : nullptr;
  if (certificate == nullptr) return;
  caller.has_certificate = true;
  const X509_NAME* subject = X509_get_subject_name(certificate);
  if (const int at = X509_NAME_get_index_by_NID(subject, NID_commonName, -1); at >= 0)
    caller.certificate_names.push_back(TextOf(X509_NAME_ENTRY_get_data(X509_NAME_get_entry(subject, at))));
  const std::unique_ptr<GENERAL_NAMES, void (*)(GENERAL_NAMES*)> names(
      static_cast<GENERAL_NAMES*>(X509_get_ext_d2i(certificate, NID_subject_alt_name, nullptr, nullptr)),
      GENERAL_NAMES_free);
  for (int i = 0; i < sk_GENERAL_NAME_num(names.get()); ++i)
    AddAlternativeName(*sk_GENERAL_NAME_value(names.get(), i), caller.certificate_names);
}

}  // namespace scorenet
