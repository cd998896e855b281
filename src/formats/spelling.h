#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace neap::formats {

// The candidate that `word` is most likely a misspelling of, if any is near enough.
std::optional<std::string_view> closest_word(std::string_view word, std::span<const std::string_view> candidates);
// "did you mean X?" if there is one.
std::string suggestion(std::string_view word, std::span<const std::string_view> candidates, std::string otherwise);

// Not empty, and made of ASCII letters, digits and `punctuation` alone.
bool is_word(std::string_view text, std::string_view punctuation);
// Text such as ${SUBNET} or <subnet-id>.
bool is_placeholder(std::string_view text);
// Text such as subnet-xxxxxxxx or YOUR_PROJECT, which has no syntax that gives it away and so might be meant.
bool is_stand_in(std::string_view text);

// For "4G" where `unit` is "MiB": "write 4096, without a unit: it counts in MiB". None if `text` is no such size.
std::optional<std::string> fix_for_size(std::string_view text, std::string_view unit);

}  // namespace neap::formats
