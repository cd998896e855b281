#pragma once

#include "cli/syntax/syntax.h"

namespace neap::cli {

// neap(1), in troff's man macros.
std::string man_page_of(const Syntax& command, std::string_view version);

}  // namespace neap::cli
