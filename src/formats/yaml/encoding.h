#pragma once

#include <string>
#include <string_view>

#include "formats/report.h"

namespace neap::formats::yaml {

// Drops a byte order mark and converts UTF-16. What is invalid stays invalid, for the parser to point at.
std::string to_utf8(std::string_view bytes);

Position position_of_byte(std::string_view utf8, std::size_t offset);

}  // namespace neap::formats::yaml
