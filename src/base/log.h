#pragma once

#include <fmt/format.h>

#include <string_view>

namespace neap {

// One line with the time, on standard error. For the daemons.
void log_line(std::string_view text);

template <class... Arguments>
void log(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  log_line(fmt::format(format, std::forward<Arguments>(arguments)...));
}

}  // namespace neap
