#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/files.h"
#include "net/openssl.h"

namespace neap::net {

enum class Progress { made, needs_readable, needs_writable, ended };

// A connected socket, with or without TLS. It never waits and never raises SIGPIPE.
// Unlike Asio's TLS stream, it holds no buffers while idle, which counts with thousands of long polls.
// Error codes: "untrusted" if either side refused the other's certificate, else "unreachable".
class Stream {
 public:
  explicit Stream(Fd socket) : socket_(std::move(socket)) {}

  int fd() const { return socket_.get(); }

  // The context decides which side this is.
  Result<> start_tls(SSL_CTX* context);
  // Before the handshake: asks for that name or address, and accepts a certificate for no other.
  Result<> expect_host(const std::string& host);
  // `made` once it is complete; at once without TLS.
  Result<Progress> handshake();
  std::optional<std::string> peer_name() const;
  // For a server that has no more use for `peer_name`, and would rather have the memory.
  void forget_peer();

  // Appends to `bytes`.
  Result<Progress> read(std::string& bytes);
  // Drops from the front of `bytes` what it wrote.
  Result<Progress> write(std::string_view& bytes);
  // Tells the peer that nothing more will come. Later reads give raw bytes, fit only for discarding.
  void finish_writing();

 private:
  Result<Progress> tls_outcome(int returned);

  Fd socket_;
  Owned<SSL> tls_;
};

}  // namespace neap::net
