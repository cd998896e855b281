#pragma once

#include <string>
#include <string_view>

namespace neap {

// For an element's content or a quoted attribute, in XML, HTML and SVG.
std::string markup_escape(std::string_view text);

}  // namespace neap
