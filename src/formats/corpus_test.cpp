#include <random>

#include "base/testing.h"
#include "base/text.h"
#include "formats/reading.h"

namespace neap::formats {
namespace {

Reading read_soundly(std::string_view content) {
  Reading reading = read_cluster("f.yaml", content, {});
  EXPECT_NE(reading.spec.has_value(), has_errors(reading.findings));
  EXPECT_TRUE(std::ranges::is_sorted(reading.findings, {}, &Finding::place));
  for (const Finding& finding : reading.findings) {
    EXPECT_TRUE(finding.place && finding.place->line > 0 && finding.place->column > 0) << finding.message;
    EXPECT_FALSE(finding.code.empty() || finding.message.empty() || finding.fix.empty()) << finding.message;
    EXPECT_FALSE(finding.message.contains('\n') || finding.fix.contains('\n')) << finding.message;
  }
  return reading;
}

std::string errors_in(const Reading& reading) {
  std::string errors;
  for (const Finding& finding : reading.findings) {
    if (finding.severity == Severity::error) errors += finding.message + "\n";
  }
  return errors;
}

std::string node_counts(const Spec& spec) {
  std::vector<std::string> counts;
  for (const auto& partition : spec.scheduling.partitions) {
    for (const auto& nodeset : partition.nodesets) {
      counts.push_back(fmt::format("{}/{}:{}:{}", partition.name, nodeset.name, nodeset.static_nodes.count,
                                   nodeset.dynamic_nodes.count));
    }
  }
  return fmt::format("{}", fmt::join(counts, " "));
}

TEST(Corpus, AgreesWithParallelCluster) {
  SHARED_FILE_OR_SKIP(verdicts, "parallelcluster/verdicts.tsv");
  const std::string table = read_file(verdicts).value();
  const auto rows = lines_of(table);
  for (const auto row : std::span(rows).subspan(1)) {
    const auto columns = split(row, '\t');
    const auto [file, verdict, scheduler, nodes, rule_errors] =
        std::tie(columns[0], columns[1], columns[3], columns[4], columns[8]);
    SCOPED_TRACE(file);
    const Reading reading = read_soundly(read_file(verdicts.parent_path() / file).value());
    const bool has_placeholder_name = nodes.contains('<');
    if (verdict == "reject" || scheduler != "slurm" || has_placeholder_name) {
      EXPECT_FALSE(reading.spec);
    } else if (!rule_errors.contains("Duplicate")) {
      EXPECT_EQ(errors_in(reading), "");
      EXPECT_EQ(node_counts(reading.spec.value_or(Spec{})), nodes);
    }
  }
}

std::string mutated(std::string text, std::mt19937& random) {
  constexpr std::string_view splinters[] = {"\t",          "\n",  ": ",      "- ",   "[", "{",  "\"",
                                            "'",           "&a ", "*a",      "<<: ", "~", "-1", "\xff",
                                            "99999999999", "\\",  "\n---\n", "[]",   "{}"};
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

TEST(Corpus, MutationsGiveFindingsAndNoCrash) {
  SHARED_FILE_OR_SKIP(corpus, "parallelcluster/corpus");
  const auto names = list_directory(corpus).value();
  std::mt19937 random(1);
  for (int round = 0; round < 1000; ++round) {
    const auto text = mutated(read_file(corpus / names[random() % names.size()]).value(), random);
    SCOPED_TRACE(text);
    read_soundly(text);
  }
}

}  // namespace
}  // namespace neap::formats
