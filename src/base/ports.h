#pragma once

#include <cstdint>
#include <string_view>

namespace neap {

// Without connecting to it.
bool is_listening(std::uint16_t port);
// The same from the text of /proc/net/tcp.
bool lists_listener(std::string_view table, std::uint16_t port);

}  // namespace neap
