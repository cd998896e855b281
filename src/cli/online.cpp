#include "cli/online.h"

#include <algorithm>

#include "base/parallel.h"
#include "base/text.h"

namespace neap::cli {

void OnlineCheck::adopt_limits(ClusterFile& file) {
  if (file.order->spec.provider != ProviderKind::aws) return;
  const auto is_limit = [](const Finding& each) {
    return each.code == "aws_limit" && each.message.starts_with("SharedStorage");
  };
  std::ranges::copy_if(file.findings, std::back_inserter(limits_), is_limit);
  std::erase_if(file.findings, is_limit);
  for (Finding& limit : limits_) limit.severity = Severity::error;
}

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
  std::vector<Finding> found = std::exchange(limits_, {});
  if (inspected) found.insert(found.end(), inspected->begin(), inspected->end());
  for (Finding& finding : found) {
    if (is_repair && finding.severity == Severity::error) finding.severity = Severity::warning;
    findings_.push_back(placed(std::move(finding)));
  }
  NEAP_TRY(inspected);
  if (!proposal || !precedes_up_ || !has_errors(findings_)) return proposal;
  return fail("checks_failed", "the cluster cannot work as the file has it, so nothing was changed",
              "mend what the other errors name; if you know one to be mistaken, add --skip-checks");
}

std::vector<Finding> OnlineCheck::take_findings() {
  std::ranges::move(std::exchange(limits_, {}), std::back_inserter(findings_));
  return std::exchange(findings_, {});
}

Finding OnlineCheck::placed(Finding finding) const {
  // A type or a subnet may stand in the file many times. A closed port is mended where its group is named.
  for (const auto& [title, place] : places_) {
    const auto names = [&](char next) { return (finding.message + " ").contains(title + next); };
    if (!finding.place && finding.code != "port_blocked" && title.starts_with("the ") &&
        std::ranges::any_of(std::string_view(" ,;"), names))
      finding.place = place;
  }
  for (std::string_view word : words_of(finding.message)) {
    if (finding.place) break;
    word.remove_prefix(std::min(word.find_first_not_of('('), word.size()));
    const auto known = places_.find(std::string(word.substr(0, word.find_last_not_of(",;:)") + 1)));
    if (known != places_.end()) finding.place = known->second;
  }
  return finding;
}

}  // namespace neap::cli
