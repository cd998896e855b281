#pragma once

// Sockets, all non-blocking and close-on-exec.

#include <cstdint>
#include <optional>

#include "base/files.h"
#include "base/name.h"

namespace neap::net {

enum class SourcePort { any, privileged };

// The causes leave it to the caller to name the server.
Result<Fd> connect_tcp(const Address& address, std::uint16_t port, SourcePort source, Deadline deadline);
// The only call here that looks a name up. That takes as long as resolv.conf allows, whatever the deadline.
Result<Fd> connect_by_name(const std::string& host, std::uint16_t port, Deadline deadline);
Result<Fd> connect_unix(const Path& path, Deadline deadline);
// `events` as for poll().
Result<> await_socket(int socket, short events, Deadline deadline);
Failure timed_out();

Result<Fd> open_tcp_listener(const Address& address, std::uint16_t port);
// Replaces a socket on which nobody listens, and nothing else.
Result<Fd> open_unix_listener(const Path& path);
Result<std::uint16_t> local_port(const Fd& socket);

struct Accepted {
  Fd socket;
  Address address;  // empty for a Unix socket
  std::uint16_t port = 0;
};
// None if nobody is waiting.
Result<std::optional<Accepted>> accept_from(int listener);

}  // namespace neap::net
