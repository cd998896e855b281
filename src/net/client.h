#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <variant>

#include "base/clock.h"
#include "base/files.h"
#include "net/http.h"
#include "net/identity.h"

namespace neap::net {

// A TLS server known by its key alone.
struct PinnedServer {
  Address address;
  std::uint16_t port = 0;
  Fingerprint fingerprint;
  std::optional<Identity> identity;   // shown to the server
  bool from_privileged_port = false;  // proves that the caller is root
};

struct UnixServer {
  Path socket;
};

// Blocking HTTP/1.1 over one connection, which it opens when needed and keeps. For one thread at a time.
class Client {
 public:
  explicit Client(std::variant<PinnedServer, UnixServer> server);
  Client(Client&&) noexcept;
  Client& operator=(Client&&) noexcept;
  ~Client();

  // Any status is a success. Error codes: "unreachable", "timeout", "untrusted", and "bad_message" for a request
  // that cannot be sent or a reply that is malformed or too large. A request may arrive twice: it is sent again if a
  // kept connection closes before the first byte of the reply.
  Result<Response> send(const Request& request, Duration timeout);

 private:
  class Connection;
  std::unique_ptr<Connection> connection_;
};

}  // namespace neap::net
