#pragma once

// Where a file may ask for storage.

#include <string>
#include <string_view>

namespace neap::formats {

inline constexpr std::size_t longest_path = 4095;

std::string absolute_and_normal(std::string_view path);
bool is_at_or_under(std::string_view path, std::string_view directory);
// It has no backslash and no "..".
bool is_usable_directory(std::string_view path);
// `also_reserved` is words between spaces.
bool is_reserved_directory(std::string_view path, std::string_view also_reserved);

}  // namespace neap::formats
