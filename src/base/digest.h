#pragma once

#include <string>
#include <string_view>

namespace neap {

std::string to_hex(std::string_view bytes);
std::string sha256_hex(std::string_view bytes);
// The start of the SHA-256: enough to tell two configurations apart.
std::string short_digest(std::string_view bytes);
// From the kernel's generator, so fit for keys.
std::string random_hex(std::size_t digits);

}  // namespace neap
