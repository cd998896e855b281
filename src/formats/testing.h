#pragma once

// Shared by the readers' tests.

#include <gmock/gmock.h>

#include <random>

#include "base/testing.h"
#include "formats/reading.h"

namespace neap::formats {

inline std::vector<Finding> problems_in(Reading reading) {
  std::erase_if(reading.findings, [](const Finding& finding) { return finding.severity == Severity::note; });
  return std::move(reading.findings);
}

inline std::string errors_in(const Reading& reading) {
  std::string errors;
  for (const Finding& finding : reading.findings) {
    if (finding.severity == Severity::error) errors += finding.message + "\n";
  }
  return errors;
}

// What holds of any reading of any text.
inline Reading read_soundly(std::string_view content, const Extras& extras = {},
                            std::optional<ProviderKind> provider = {}) {
  Reading reading = read_cluster("f.yaml", content, provider, extras);
  EXPECT_NE(reading.spec.has_value(), has_errors(reading.findings));
  EXPECT_TRUE(std::ranges::is_sorted(reading.findings, {}, &Finding::place));
  for (const Finding& finding : reading.findings) {
    EXPECT_TRUE(finding.place && finding.place->line > 0 && finding.place->column > 0) << finding.message;
    EXPECT_FALSE(finding.code.empty() || finding.message.empty() || finding.fix.empty()) << finding.message;
    EXPECT_FALSE(finding.message.contains('\n') || finding.fix.contains('\n')) << finding.message;
  }
  return reading;
}

// "queue/nodeset:static:dynamic", in the order of the spec.
inline std::vector<std::string> node_counts(const Spec& spec) {
  std::vector<std::string> counts;
  for (const auto& partition : spec.scheduling.partitions) {
    for (const auto& nodeset : partition.nodesets) {
      counts.push_back(fmt::format("{}/{}:{}:{}", partition.name, nodeset.name, nodeset.static_nodes.count,
                                   nodeset.dynamic_nodes.count));
    }
  }
  return counts;
}

inline std::string mutated(std::string text, std::mt19937& random) {
  constexpr std::string_view splinters[] = {"\t",      "\n", ": ",   "- ", "[",       "{",     "\"",          "'",
                                            "&a ",     "*a", "<<: ", "~",  "-1",      "\xff",  "99999999999", "\\",
                                            "\n---\n", "[]", "{}",   "$(", "$(vars)", "((x))", "0",           "null"};
  const auto below = [&](std::size_t limit) { return random() % limit; };
  for (auto edits = 1 + below(3); edits > 0 && !text.empty(); --edits) {
    const auto at = below(text.size());
    const auto line_start = text.rfind('\n', at) + 1;
    const auto line_end = std::min(text.find('\n', line_start), text.size());
    const auto colon = std::min(text.find(':', line_start), line_end);
    const auto splinter = splinters[below(std::size(splinters))];
    switch (below(6)) {
      case 0: text.insert(at, splinter); break;
      case 1: text.erase(at, 1 + below(3)); break;
      case 2: text.erase(line_start, line_end - line_start); break;
      case 3: text.insert(line_start, text.substr(line_start, line_end - line_start) + "\n"); break;
      case 4: text.erase(line_start, 2); break;
      default: text.replace(colon, line_end - colon, fmt::format(": {}", splinter));
    }
  }
  return text;
}

}  // namespace neap::formats
