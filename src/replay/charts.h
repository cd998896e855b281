#pragma once

// SVG for the page, whose style sheet gives the colours.

#include "replay/study.h"

namespace neap::replay {

// Nodes by what they do, and below them the jobs that wait.
std::string timeline_chart(const Timeline& timeline);

// Against the mean wait: the cost, or node-hours if any price is unknown.
std::string curve_chart(const Study& study);
bool is_wholly_priced(const Study& study);

}  // namespace neap::replay
