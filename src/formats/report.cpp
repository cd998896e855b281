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
  findings_.emplace(position, std::move(finding));
  if (severity == Severity::error) refused_.insert(position);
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
