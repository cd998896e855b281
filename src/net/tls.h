#pragma once

// Whom each side of a TLS connection trusts.

#include <optional>

#include "base/files.h"
#include "net/openssl.h"

namespace neap::net {

// Shows `authority`, and accepts clients with no certificate or one that it signed.
Result<Owned<SSL_CTX>> server_context(const Identity& authority);
// Ends the handshake, before it shows `identity`, unless the server has the key of `pin`. `pin` must outlive it.
Result<Owned<SSL_CTX>> pinned_context(const Fingerprint& pin, const std::optional<Identity>& identity);
// Trusts the authorities in `ca_bundle`, or if that is empty in SSL_CERT_FILE or the system's bundle. Each is read
// once, and its context lasts as long as the process.
Result<SSL_CTX*> public_context(const Path& ca_bundle);

// The name in the peer's certificate, if it showed one and that was verified.
std::optional<std::string> certified_name(const SSL* tls);
// On a server, after the handshake. OpenSSL would keep the client's certificate, a quarter of a connection's memory.
void forget_peer(SSL* tls);

}  // namespace neap::net
