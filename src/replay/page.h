#pragma once

#include "replay/study.h"

namespace neap::replay {

// One HTML file that runs no script and loads nothing.
std::string page_of(const Study& study, std::span<const Finding> findings);

}  // namespace neap::replay
