#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace neap::net {

std::string base64_encode(std::string_view bytes);
// Skips white space, and does without padding.
std::optional<std::string> base64_decode(std::string_view text);

// Leaves only letters, digits and "-._~" as they are, so a space is %20.
std::string url_encode(std::string_view text);
// Leaves slashes too.
std::string url_encode_path(std::string_view path);
// A plus sign stays, and so does a percent sign that starts no escape.
std::string url_decode(std::string_view text);

}  // namespace neap::net
