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

}  // namespace neap::formats
