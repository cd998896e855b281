#include "net/tls.h"

#include <openssl/ssl.h>

#include <array>
#include <map>
#include <mutex>

#include "base/process.h"

namespace neap::net {
namespace {

constexpr std::array system_bundles{
    "/etc/ssl/certs/ca-certificates.crt",  // Debian
    "/etc/pki/tls/certs/ca-bundle.crt",    // Red Hat
    "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
    "/etc/ssl/ca-bundle.pem",  // SUSE
    "/etc/ssl/cert.pem",       // Alpine
};

Result<Owned<SSL_CTX>> strict_context(const SSL_METHOD* method) {
  Owned<SSL_CTX> context(SSL_CTX_new(method));
  if (!context || SSL_CTX_set_min_proto_version(context.get(), TLS1_2_VERSION) != 1 ||
      SSL_CTX_set_cipher_list(context.get(), "ECDHE+AESGCM:ECDHE+CHACHA20") != 1) {
    return openssl_failure("set up TLS");
  }
  SSL_CTX_set_verify(context.get(), SSL_VERIFY_PEER, nullptr);
  // Connections are kept rather than resumed, so every one proves its keys afresh.
  SSL_CTX_set_options(context.get(), SSL_OP_NO_RENEGOTIATION | SSL_OP_NO_TICKET);
  SSL_CTX_set_session_cache_mode(context.get(), SSL_SESS_CACHE_OFF);
  SSL_CTX_set_num_tickets(context.get(), 0);
  return context;
}

Result<> show(SSL_CTX* context, const LoadedIdentity& identity) {
  if (SSL_CTX_use_cert_and_key(context, identity.certificate.get(), identity.key.get(), nullptr, 1) == 1) return {};
  return openssl_failure("use the certificate for TLS");
}

int check_pin(X509_STORE_CTX* chain, void* pin) {
  const auto shown = fingerprint_of(X509_get0_pubkey(X509_STORE_CTX_get0_cert(chain)));
  if (shown && *shown == *static_cast<const Fingerprint*>(pin)) return 1;
  X509_STORE_CTX_set_error(chain, X509_V_ERR_CERT_REJECTED);
  return 0;
}

Result<Path> default_bundle() {
  if (const auto named = environment_variable("SSL_CERT_FILE")) return *named;
  for (const char* path : system_bundles) {
    if (path_exists(path)) return path;
  }
  return fail("bad_ca_bundle", "this machine has no bundle of certificate authorities",
              "install the package ca-certificates, or name a bundle in SSL_CERT_FILE");
}

Result<Owned<SSL_CTX>> context_trusting(const Path& bundle) {
  auto context = NEAP_TRY(strict_context(TLS_client_method()));
  if (SSL_CTX_load_verify_file(context.get(), bundle.c_str()) != 1) {
    take_openssl_reason();
    return fail("bad_ca_bundle", fmt::format("cannot read any certificate from {}", bundle),
                "name a readable file of PEM certificates as the CA bundle");
  }
  // A company's bundle often holds only its intermediate authority.
  X509_VERIFY_PARAM_set_flags(SSL_CTX_get0_param(context.get()), X509_V_FLAG_PARTIAL_CHAIN);
  return context;
}

}  // namespace

Result<Owned<SSL_CTX>> server_context(const Identity& authority) {
  const auto loaded = NEAP_TRY(load(authority));
  auto context = NEAP_TRY(strict_context(TLS_server_method()));
  NEAP_TRY(show(context.get(), loaded));
  if (X509_STORE_add_cert(SSL_CTX_get_cert_store(context.get()), loaded.certificate.get()) != 1) {
    return openssl_failure("trust the authority");
  }
  SSL_CTX_set_verify_depth(context.get(), 0);  // nothing between a client and the authority
  return context;
}

Result<Owned<SSL_CTX>> pinned_context(const Fingerprint& pin, const std::optional<Identity>& identity) {
  auto context = NEAP_TRY(strict_context(TLS_client_method()));
  if (identity) {
    const auto loaded = NEAP_TRY(load(*identity));
    NEAP_TRY(show(context.get(), loaded));
  }
  SSL_CTX_set_cert_verify_callback(context.get(), check_pin, const_cast<Fingerprint*>(&pin));
  return context;
}

Result<SSL_CTX*> public_context(const Path& ca_bundle) {
  const Path bundle = ca_bundle.empty() ? NEAP_TRY(default_bundle()) : ca_bundle;
  static std::mutex mutex;
  // Never destroyed: at exit another thread may still be using one.
  static auto& contexts = *new std::map<Path, Owned<SSL_CTX>>;
  const std::lock_guard lock(mutex);
  auto& context = contexts[bundle];
  if (!context) context = NEAP_TRY(context_trusting(bundle));
  return context.get();
}

std::optional<std::string> certified_name(const SSL* tls) {
  const X509* certificate = SSL_get0_peer_certificate(tls);
  if (!certificate || SSL_get_verify_result(tls) != X509_V_OK) return std::nullopt;
  const X509_NAME* subject = X509_get_subject_name(certificate);
  const int index = X509_NAME_get_index_by_NID(subject, NID_commonName, -1);
  if (index < 0) return std::nullopt;
  const ASN1_STRING* name = X509_NAME_ENTRY_get_data(X509_NAME_get_entry(subject, index));
  return std::string(reinterpret_cast<const char*>(ASN1_STRING_get0_data(name)), ASN1_STRING_length(name));
}

// There is no call that drops it, so it is emptied. Nothing reads it again, as there is no renegotiation or resumption.
void forget_peer(SSL* tls) {
  X509* certificate = SSL_get0_peer_certificate(tls);
  if (!certificate) return;
  while (X509_get_ext_count(certificate) > 0) X509_EXTENSION_free(X509_delete_ext(certificate, 0));
  X509_NAME* nobody = X509_NAME_new();
  X509_set_subject_name(certificate, nobody);
  X509_set_issuer_name(certificate, nobody);
  X509_NAME_free(nobody);
  X509_set_pubkey(certificate, X509_get0_pubkey(SSL_get_certificate(tls)));  // which all connections share
}

}  // namespace neap::net
