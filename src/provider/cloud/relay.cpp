#include "provider/cloud/relay.h"

#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <thread>

#include "base/files.h"

namespace neap::provider {
namespace {

// Not open unless a server has greeted it.
Fd connect_to_sshd(const std::string& address) {
  sockaddr_in peer{.sin_family = AF_INET, .sin_port = htons(22)};
  if (inet_pton(AF_INET, address.c_str(), &peer.sin_addr) != 1) return {};
  Fd connection(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const auto limit_sends = [&](timeval limit) {
    setsockopt(connection.get(), SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit);
  };
  limit_sends({.tv_sec = 3});
  char greeting = 0;
  if (connect(connection.get(), reinterpret_cast<const sockaddr*>(&peer), sizeof peer) != 0 ||
      !wait_readable(connection.get(), 15s) || recv(connection.get(), &greeting, 1, MSG_PEEK) != 1) {
    return {};
  }
  limit_sends({});
  const int on = 1;
  setsockopt(connection.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  return connection;
}

void copy_stream(int from, int to) {
  std::array<char, 65536> buffer{};
  for (ssize_t got = 0; (got = TEMP_FAILURE_RETRY(read(from, buffer.data(), buffer.size()))) > 0;) {
    if (!write_all(to, {buffer.data(), static_cast<std::size_t>(got)}, "the tunnel")) return;
  }
}

}  // namespace

bool relay_to_sshd(const std::string& address) {
  const Fd connection = connect_to_sshd(address);
  if (!connection) return false;
  // It may be waiting for input when the server hangs up, and then ends with the process.
  std::thread([socket = connection.get()] {
    copy_stream(STDIN_FILENO, socket);
    shutdown(socket, SHUT_WR);
  }).detach();
  copy_stream(connection.get(), STDOUT_FILENO);
  return true;
}

int conclude(const Result<>& outcome) {
  if (!outcome) fmt::print(stderr, "error: {}\n  fix: {}\n", outcome.error().cause, outcome.error().fix);
  return outcome ? 0 : 1;
}

}  // namespace neap::provider
