#pragma once

// What the files of this folder share of OpenSSL. Not for other folders.

#include <openssl/types.h>

#include <memory>

#include "net/identity.h"

namespace neap::net {

struct OpensslDeleter {
  void operator()(BIO* bio) const;
  void operator()(EVP_PKEY* key) const;
  void operator()(EVP_PKEY_CTX* context) const;
  void operator()(SSL* tls) const;
  void operator()(SSL_CTX* context) const;
  void operator()(X509* certificate) const;
};

template <class T>
using Owned = std::unique_ptr<T, OpensslDeleter>;

// OpenSSL's words for this thread's last failure, which it then forgets.
std::string take_openssl_reason();
Failure openssl_failure(std::string_view action);

struct LoadedIdentity {
  Owned<EVP_PKEY> key;
  Owned<X509> certificate;
};

Result<Owned<EVP_PKEY>> load(const PrivateKey& key);
// Only a valid point of P-256: nothing that neap makes has another kind.
Result<Owned<EVP_PKEY>> load(const PublicKey& key);
Result<LoadedIdentity> load(const Identity& identity);

Result<Fingerprint> fingerprint_of(const EVP_PKEY* key);

}  // namespace neap::net
