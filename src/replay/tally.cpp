#include "replay/tally.h"

#include <algorithm>

#include "base/text.h"

namespace neap::replay {

void Tally::add(const Remark& remark, int line, std::string_view example) {
  const auto known = std::ranges::find(counts_, &remark, &Count::remark);
  Count& count = known != counts_.end() ? *known : counts_.emplace_back(Count{&remark, line, std::string(example)});
  ++count.count;
}

std::vector<Finding> Tally::findings() const {
  std::vector<Finding> findings;
  for (const auto& [remark, line, example, count] : counts_) {
    std::string message = fmt::format("{} {}", counted(count, remark->noun), remark->what);
    if (!example.empty()) message += fmt::format("{} {}", count == 1 ? ":" : "; the first:", example);
    findings.push_back({.code = std::string(remark->code),
                        .severity = remark->severity,
                        .message = std::move(message),
                        .fix = std::string(remark->fix),
                        .place = Place{path_, line, 1}});
  }
  return findings;
}

}  // namespace neap::replay
