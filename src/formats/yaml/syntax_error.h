#pragma once

#include <string_view>

#include "formats/report.h"

namespace neap::formats::yaml {

// What libyaml says when it gives up: "while <context>: <problem>".
struct Complaint {
  std::string_view context;
  Position context_position;
  std::string_view problem;
  Position problem_position;
};

struct SyntaxError {
  Position position;
  Error error;
};

// The same in plain words, at the place that the user has to edit.
SyntaxError explain(const Complaint& complaint, std::string_view text);

// For a file that has errors: what a web page leaves in copied text, and an editor does not show as the cause.
void report_pasted_marks(std::string_view bytes, Report& report);

}  // namespace neap::formats::yaml
