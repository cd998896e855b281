#include "base/finding.h"

#include <algorithm>

namespace neap {

std::string_view name_of(Severity severity) {
  switch (severity) {
    case Severity::error: return "error";
    case Severity::warning: return "warning";
    case Severity::note: return "note";
  }
  std::unreachable();
}

Finding to_finding(Error error) {
  return {.code = std::move(error.code), .message = std::move(error.cause), .fix = std::move(error.fix)};
}

bool has_errors(std::span<const Finding> findings) {
  return std::ranges::any_of(findings, [](const Finding& finding) { return finding.severity == Severity::error; });
}

}  // namespace neap
