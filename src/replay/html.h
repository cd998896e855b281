#pragma once

#include <string>
#include <string_view>

namespace neap::replay {

// For an element's content or a quoted attribute, in HTML and in SVG.
std::string html_escape(std::string_view text);

}  // namespace neap::replay
