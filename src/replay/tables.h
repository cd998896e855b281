#pragma once

// A study in words, for the terminal and the page alike.

#include "replay/study.h"

namespace neap::replay {

// The first row is the heading.
using Table = std::vector<std::vector<std::string>>;

// "0.4 s", "12 s", "3.5 min", "2.1 h", "40 days".
std::string format_span(Duration span);
std::string format_share(std::optional<double> share);
std::string format_hours(double hours);

// Of the file as it is.
std::string headline_of(const Study& study);
// A label and its figures in each row, without a heading.
Table summary_of(const Study& study);
Table queue_table(const Report& report);
Table sweep_table(const Study& study);
// No control character is left in the trace's text.
Table job_table(const Study& study, std::span<const JobOutcome> jobs);

}  // namespace neap::replay
