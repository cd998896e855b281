#include "base/ports.h"

#include <netinet/in.h>
#include <sys/socket.h>

#include <algorithm>

#include "base/files.h"
#include "base/text.h"

namespace neap {

bool lists_listener(std::string_view table, std::uint16_t port) {
  const std::string ending = fmt::format(":{:04X}", port);
  return std::ranges::any_of(lines_of(table), [&](std::string_view line) {
    const auto words = words_of(line);
    return words.size() > 3 && words[1].ends_with(ending) && words[3] == "0A";
  });
}

// /proc/net/tcp walks the whole machine's table of connections, which takes milliseconds. Slurm's daemons and sshd set
// SO_REUSEADDR too, so this bind fails only while one listens, and never gets in its way.
bool is_listening(std::uint16_t port) {
  const Fd probe(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const int yes = 1;
  const sockaddr_in any{.sin_family = AF_INET, .sin_port = htons(port)};
  if (probe && setsockopt(probe.get(), SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes) == 0) {
    if (bind(probe.get(), reinterpret_cast<const sockaddr*>(&any), sizeof any) == 0) return false;
    if (errno == EADDRINUSE) return true;
  }
  return lists_listener(read_file("/proc/net/tcp").value_or(""), port) ||
         lists_listener(read_file("/proc/net/tcp6").value_or(""), port);
}

}  // namespace neap
