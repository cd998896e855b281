#include "formats/report.h"

#include <algorithm>

namespace neap::formats {
namespace {

constexpr std::size_t longest_excerpt = 80;

bool is_control(unsigned char c) { return c < 0x20 || c == 0x7f; }
bool continues_character(unsigned char c) { return (c & 0xc0) == 0x80; }

}  // namespace

void Report::add(Severity severity, Position position, Error what) {
  Finding finding = to_finding(std::move(what));
  finding.severity = severity;
  finding.place = place(position);
  add(std::move(finding));
}

void Report::add(Finding finding) {
  const Place where = *finding.place;
  if (finding.severity == Severity::error && is_full() && has_errors()) {
    if (std::exchange(has_dropped_, true)) return;
    finding = {"too_many_errors", Severity::error, "there are more errors than these", "mend these, and check again",
               where};
  }
  if (!said_.emplace(where, finding.severity, finding.message).second) return;
  if (finding.severity == Severity::error) refused_.insert(where);
  if (finding.severity != Severity::note) ++problems_;
  findings_.emplace(where, std::move(finding));
}

int Report::add_file(std::string path) {
  paths_->push_back(std::move(path));
  return static_cast<int>(paths_->size()) - 1;
}

Report Report::sibling() const {
  Report other("");
  other.paths_ = paths_;
  return other;
}

void Report::absorb(Report&& other, Severity least) {
  for (Finding& finding : std::move(other).in_file_order()) {
    if (finding.severity <= least) add(std::move(finding));
  }
}

std::vector<Finding> Report::in_file_order() && {
  std::vector<Finding> ordered;
  for (auto& [position, finding] : findings_) {
    if (finding.severity == Severity::error || !refused_.contains(position)) ordered.push_back(std::move(finding));
  }
  return ordered;
}

bool has_control_character(std::string_view text) { return std::ranges::any_of(text, is_control); }

std::string excerpt(std::string_view text) {
  std::string shown;
  for (const char c : text) {
    if (shown.size() >= longest_excerpt && !continues_character(c)) return shown + "...";
    if (c == '\n') {
      shown += "\\n";
    } else if (is_control(c)) {
      shown += fmt::format("\\x{:02x}", c);
    } else {
      shown += c;
    }
  }
  return shown;
}

}  // namespace neap::formats
