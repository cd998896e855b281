#include "base/ports.h"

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

bool is_listening(std::uint16_t port) {
  return lists_listener(read_file("/proc/net/tcp").value_or(""), port) ||
         lists_listener(read_file("/proc/net/tcp6").value_or(""), port);
}

}  // namespace neap
