#include "net/socket.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <memory>
#include <system_error>

namespace neap::net {
namespace {

// Lustre needs 988 and 1018 to 1023.
constexpr std::uint16_t lowest_source_port = 600;
constexpr std::uint16_t highest_source_port = 1017;
constexpr std::uint16_t lustre_port = 988;

// Lets a lost first packet be sent again, and still leaves time for a name's other addresses.
constexpr Duration patience_per_address = 2s;

Result<Fd> make_socket(int family) {
  Fd made(socket(family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  if (!made) return system_failure("make a socket");
  return made;
}

void set_option(const Fd& socket, int level, int name, int value) {
  setsockopt(socket.get(), level, name, &value, sizeof value);
}

void tune_tcp(const Fd& socket) {
  set_option(socket, IPPROTO_TCP, TCP_NODELAY, 1);
  // A terminated instance closes nothing. Probes find that out in two minutes.
  set_option(socket, SOL_SOCKET, SO_KEEPALIVE, 1);
  set_option(socket, IPPROTO_TCP, TCP_KEEPIDLE, 60);
  set_option(socket, IPPROTO_TCP, TCP_KEEPINTVL, 10);
  set_option(socket, IPPROTO_TCP, TCP_KEEPCNT, 6);
}

int bind_to(const Fd& socket, const auto& address) {
  return bind(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address);
}

// 0, or the errno.
int connect_to(const Fd& socket, const auto& address) {
  return connect(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0 ? 0 : errno;
}

Result<sockaddr_in> tcp_address(const Address& address, std::uint16_t port) {
  sockaddr_in made{.sin_family = AF_INET, .sin_port = htons(port)};
  if (inet_pton(AF_INET, address.text().c_str(), &made.sin_addr) == 1) return made;
  return fail("bad_address", fmt::format("'{}' is not an IPv4 address", address), "write it like 10.0.0.1");
}

struct UnixAddress {
  sockaddr_un address{.sun_family = AF_UNIX};
  Fd directory;  // stands in for the start of a path that is too long
};

Result<UnixAddress> unix_address(const Path& path) {
  UnixAddress made;
  std::string text = path;
  if (text.size() >= sizeof made.address.sun_path && path.has_parent_path()) {
    made.directory = NEAP_TRY(open_file(path.parent_path(), O_PATH | O_DIRECTORY));
    text = made.directory.path() / path.filename();
  }
  if (text.empty() || text.size() >= sizeof made.address.sun_path) {
    return system_failure(fmt::format("use '{}' as a socket", path), text.empty() ? ENOENT : ENAMETOOLONG);
  }
  std::ranges::copy(text, made.address.sun_path);
  return made;
}

Result<> bind_privileged_port(const Fd& socket) {
  for (std::uint16_t port = highest_source_port; port >= lowest_source_port; --port) {
    if (port == lustre_port) continue;
    if (bind_to(socket, sockaddr_in{.sin_family = AF_INET, .sin_port = htons(port)}) == 0) return {};
    if (errno == EACCES) return fail("unreachable", "only root may connect from a privileged port", "run it as root");
    if (errno != EADDRINUSE) return system_failure("bind a privileged port");
  }
  return fail("unreachable", "every privileged port is in use", "try again in a minute");
}

Failure not_connected(int number) {
  return fail("unreachable", std::generic_category().message(number),
              number == EACCES ? "run it as a user who may reach that socket"
                               : "check that the server is running and that this machine can reach it");
}

Result<Fd> establish(Fd socket, const sockaddr* target, socklen_t target_size, Deadline deadline) {
  tune_tcp(socket);
  int number = connect(socket.get(), target, target_size) == 0 ? 0 : errno;
  if (number == EINPROGRESS) {
    NEAP_TRY(await_socket(socket.get(), POLLOUT, deadline));
    socklen_t size = sizeof number;
    getsockopt(socket.get(), SOL_SOCKET, SO_ERROR, &number, &size);
  }
  if (number != 0) return not_connected(number);
  return socket;
}

Result<Fd> connect_to_one(const addrinfo& address, Deadline deadline) {
  return establish(NEAP_TRY(make_socket(address.ai_family)), address.ai_addr, address.ai_addrlen, deadline);
}

// Families take turns, so that a network which swallows IPv6 costs one wait.
std::vector<const addrinfo*> in_order_of_trying(const addrinfo* first) {
  std::vector<const addrinfo*> order;
  for (const addrinfo* address = first; address; address = address->ai_next) order.push_back(address);
  for (auto at = order.begin(); at != order.end() && at + 1 != order.end(); ++at) {
    const auto other = std::find_if(at, order.end(), [&](auto* one) { return one->ai_family != (*at)->ai_family; });
    if (other != order.end()) std::rotate(at + 1, other, other + 1);
  }
  return order;
}

bool is_stale_socket(const Path& path, const sockaddr_un& address) {
  struct stat status{};
  if (lstat(path.c_str(), &status) != 0 || !S_ISSOCK(status.st_mode)) return false;
  const auto probe = make_socket(AF_UNIX);
  return probe && connect_to(*probe, address) == ECONNREFUSED;
}

Result<> bind_listener(const Fd& socket, const auto& address, std::string_view action) {
  if (bind_to(socket, address) == 0) return {};
  if (errno != EADDRINUSE) return system_failure(action);
  return fail("in_use", fmt::format("cannot {}: it is in use", action), "stop or remove whatever is there");
}

}  // namespace

Result<Fd> connect_tcp(const Address& address, std::uint16_t port, SourcePort source, Deadline deadline) {
  const sockaddr_in target = NEAP_TRY(tcp_address(address, port));
  Fd socket = NEAP_TRY(make_socket(AF_INET));
  if (source == SourcePort::privileged) NEAP_TRY(bind_privileged_port(socket));
  return establish(std::move(socket), reinterpret_cast<const sockaddr*>(&target), sizeof target, deadline);
}

Result<Fd> connect_by_name(const std::string& host, std::uint16_t port, Deadline deadline) {
  const addrinfo wanted{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int status = getaddrinfo(host.c_str(), std::to_string(port).c_str(), &wanted, &found); status != 0) {
    return fail("unreachable", fmt::format("the name {} does not resolve ({})", host, gai_strerror(status)),
                "check the name, and this machine's network and DNS");
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(found, freeaddrinfo);
  const auto order = in_order_of_trying(found);
  Result<Fd> socket = timed_out();
  for (const addrinfo* address : order) {
    const bool is_last = address == order.back();
    socket = connect_to_one(*address, is_last ? deadline : Deadline(std::min(patience_per_address, deadline.left())));
    if (socket || deadline.passed()) break;
  }
  return socket;
}

Result<Fd> connect_unix(const Path& path, Deadline deadline) {
  const auto target = NEAP_TRY(unix_address(path));
  Fd socket = NEAP_TRY(make_socket(AF_UNIX));
  int number = 0;
  // EAGAIN means a full backlog, which cannot be polled for.
  if (!wait_until([&] { return (number = connect_to(socket, target.address)) != EAGAIN; }, deadline))
    return timed_out();
  if (number != 0) return not_connected(number);
  return socket;
}

Result<> await_socket(int socket, short events, Deadline deadline) {
  pollfd watched{.fd = socket, .events = events};
  while (!deadline.passed()) {
    if (poll(&watched, 1, static_cast<int>(std::min<Duration::rep>(deadline.left().count(), INT_MAX))) > 0) return {};
  }
  return timed_out();
}

Failure timed_out() {
  return fail("timeout", "it did not answer in time", "check that the server is running and that no firewall hides it");
}

Result<Fd> open_tcp_listener(const Address& address, std::uint16_t port) {
  const std::string action = fmt::format("listen on {}:{}", address, port);
  const sockaddr_in place = NEAP_TRY(tcp_address(address, port));
  Fd socket = NEAP_TRY(make_socket(AF_INET));
  set_option(socket, SOL_SOCKET, SO_REUSEADDR, 1);
  NEAP_TRY(bind_listener(socket, place, action));
  NEAP_TRY(checked(listen(socket.get(), INT_MAX), action));
  return socket;
}

Result<Fd> open_unix_listener(const Path& path) {
  const std::string action = fmt::format("listen on {}", path);
  const auto place = NEAP_TRY(unix_address(path));
  if (is_stale_socket(path, place.address)) NEAP_TRY(checked(unlink(path.c_str()), action));
  Fd socket = NEAP_TRY(make_socket(AF_UNIX));
  NEAP_TRY(bind_listener(socket, place.address, action));
  NEAP_TRY(checked(chmod(path.c_str(), 0666), action));
  NEAP_TRY(checked(listen(socket.get(), INT_MAX), action));
  return socket;
}

Result<std::uint16_t> local_port(const Fd& socket) {
  sockaddr_in address{};
  socklen_t size = sizeof address;
  NEAP_TRY(checked(getsockname(socket.get(), reinterpret_cast<sockaddr*>(&address), &size), "read a socket's port"));
  return ntohs(address.sin_port);
}

Result<std::optional<Accepted>> accept_from(int listener) {
  sockaddr_in from{};  // a Unix address is cut short, which loses nothing that matters
  socklen_t size = sizeof from;
  Accepted accepted{Fd(accept4(listener, reinterpret_cast<sockaddr*>(&from), &size, SOCK_NONBLOCK | SOCK_CLOEXEC))};
  if (!accepted.socket) {
    if (errno == EAGAIN || errno == EINTR || errno == ECONNABORTED) return std::nullopt;
    return system_failure("accept a connection");
  }
  if (from.sin_family == AF_INET) {
    tune_tcp(accepted.socket);
    std::array<char, INET_ADDRSTRLEN> text{};
    accepted.address = Address(inet_ntop(AF_INET, &from.sin_addr, text.data(), text.size()));
    accepted.port = ntohs(from.sin_port);
  }
  return accepted;
}

}  // namespace neap::net
