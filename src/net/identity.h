#pragma once

// Keys and certificates, as PEM text.

#include <string>

#include "base/error.h"
#include "base/name.h"

namespace neap::net {

using PrivateKey = Name<struct PrivateKeyTag>;
using PublicKey = Name<struct PublicKeyTag>;
using Certificate = Name<struct CertificateTag>;
// SHA-256 of a public key's DER form, in hex.
using Fingerprint = Name<struct FingerprintTag>;

struct Identity {
  PrivateKey key;
  Certificate certificate;
};

// Once, before any other use of OpenSSL: a static OpenSSL must not read the host's configuration.
void start_openssl();

Result<PrivateKey> make_private_key();
Result<PublicKey> public_key_of(const PrivateKey& key);
Result<Fingerprint> fingerprint_of(const PublicKey& key);

// A self-signed identity that both serves TLS and signs its clients' certificates. Neither kind expires.
Result<Identity> make_authority(const std::string& name);
// A certificate for clients only. `key` may come from the network.
Result<Certificate> issue_certificate(const Identity& authority, const PublicKey& key, const std::string& name);

}  // namespace neap::net
