#include "cli/online.h"

#include "base/parallel.h"
#include "base/text.h"

namespace neap::cli {

Result<deploy::Proposal> OnlineCheck::propose(provider::Cluster& cluster, const Spec& spec) {
  Result<deploy::Proposal> proposal;
  Result<std::vector<Finding>> inspected;
  NEAP_TRY(for_each_in_parallel(2, [&](std::size_t half) {
    if (half == 0) proposal = deploy::propose(cluster, spec);
    if (half == 1) inspected = cluster.resources->inspect({.spec = spec, .precedes_up = precedes_up_});
    return Result<>{};
  }));
  // Nothing may stand between a cluster that exists and its repair.
  const bool is_repair =
      precedes_up_ && proposal && proposal->before && proposal->before->desired.spec == proposal->desired.spec;
  for (Finding& finding : NEAP_TRY(std::move(inspected))) {
    if (is_repair && finding.severity == Severity::error) finding.severity = Severity::warning;
    findings_.push_back(placed(std::move(finding)));
  }
  if (!proposal || !precedes_up_ || !has_errors(findings_)) return proposal;
  return fail("checks_failed", "the cluster cannot work as the file has it, so nothing was changed",
              "mend what the other errors name; if you know one to be mistaken, add --skip-checks");
}

Finding OnlineCheck::placed(Finding finding) const {
  for (std::string_view word : words_of(finding.message)) {
    if (finding.place) break;
    word.remove_prefix(std::min(word.find_first_not_of('('), word.size()));
    const auto known = places_.find(std::string(word.substr(0, word.find_last_not_of(",;:)") + 1)));
    if (known != places_.end()) finding.place = known->second;
  }
  return finding;
}

}  // namespace neap::cli
