#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace neap {

// The pieces point into `text`. Empty pieces are kept.
std::vector<std::string_view> split(std::string_view text, char separator);
// Lines without their ends. Empty lines are dropped.
std::vector<std::string_view> lines_of(std::string_view text);
// Runs of characters other than white space.
std::vector<std::string_view> words_of(std::string_view text);

std::string_view trim(std::string_view text);
std::string lower_case(std::string_view text);
bool equal_ignoring_case(std::string_view a, std::string_view b);

// The whole text as a decimal integer.
std::optional<std::int64_t> parse_integer(std::string_view text);

// At most the last `count` lines, without the final line end.
std::string_view last_lines(std::string_view text, int count);
// Drops the front of `text` so that at most `bytes` remain.
void keep_tail(std::string& text, std::size_t bytes);

// "1 node", "2 nodes".
std::string counted(std::size_t count, std::string_view noun);

// One word for a POSIX shell, whatever `text` holds.
std::string shell_quote(std::string_view text);
std::string shell_command(std::span<const std::string> arguments);

}  // namespace neap
