#include <unistd.h>

#include <algorithm>
#include <array>
#include <ctime>

#include "base/hostlist.h"
#include "base/text.h"
#include "cli/locate.h"
#include "cli/lookup.h"
#include "cli/terminal.h"
#include "cli/verbs.h"
#include "fleet/audit.h"
#include "formats/yaml/encoding.h"
#include "slurm/commands.h"

namespace neap::cli {
namespace {

// ParallelCluster and slurm-gcp try a failed node again within ten minutes, if they are going to.
constexpr std::time_t managers_backoff = 1800;

std::string settled_time() {
  const std::time_t moment = std::time(nullptr) - managers_backoff;
  std::tm local{};
  std::array<char, 32> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%FT%T", localtime_r(&moment, &local))};
}

Outcome outcome_of(fleet::Audit audit, std::vector<NodeName> cured = {}) {
  const bool is_sound =
      std::ranges::all_of(audit.findings, [](const Finding& each) { return each.severity == Severity::note; });
  return {.ok = is_sound, .findings = std::move(audit.findings), .view = AuditView{audit.capacity, std::move(cured)}};
}

// A terminal's log has colour codes, and a paste from a ticket has no-break spaces.
std::string as_plain_text(std::string_view text) {
  std::string plain;
  while (!text.empty()) {
    std::size_t length = 1;
    if (text.starts_with("\x1b[")) {
      length = std::min(text.find_first_not_of("0123456789;?", 2), text.size() - 1) + 1;
    } else if (text.starts_with("\xc2\xa0")) {
      length = 2;
      plain += ' ';
    } else {
      plain += text.front() == '\r' ? '\n' : text.front();
    }
    text.remove_prefix(length);
  }
  return plain;
}

Result<Outcome> audit_file(const std::string& path) {
  const std::string bytes = NEAP_TRY(path == "-" ? read_all(STDIN_FILENO, "standard input") : read_file(path));
  std::vector<slurm::NodeRecord> records;
  slurm::NodeRecordReader reader([&](slurm::NodeRecord&& record) { records.push_back(std::move(record)); });
  const std::string text = as_plain_text(formats::yaml::to_utf8(bytes));
  for (const auto line : split(text, '\n')) reader.read(line);
  reader.finish();
  if (!records.empty()) return outcome_of(fleet::audit(records, ""));
  return fail("no_nodes", fmt::format("{} has no node with a NodeName= and a State=", path),
              "save the output of: scontrol show nodes");
}

// Its own settings find the configuration. ParallelCluster's Slurm is not on the PATH that sudo gives.
Result<slurm::Installation> slurm_on_path() {
  auto scontrol = find_program("scontrol");
  if (!scontrol) scontrol = find_program("scontrol", "/opt/slurm/bin");
  if (!scontrol)
    return fail("no_slurm", "there is no scontrol on PATH",
                "run it on a head node, name a neap cluster, or give --from FILE");
  return slurm::Installation{.elsewhere = [folder = scontrol->parent_path()](std::vector<std::string> argv) {
    argv[0] = folder / argv[0];
    // These would filter or reshape what is printed.
    argv.insert(argv.begin(), {"env", "-u", "SINFO_PARTITION", "-u", "SINFO_FORMAT", "SLURM_TIME_FORMAT=standard"});
    return Command{.argv = std::move(argv)};
  }};
}

Result<Outcome> audit_and_cure(const Arguments& arguments, const slurm::Installation& slurm,
                               const std::string& settled) {
  const auto look = [&]() -> Result<fleet::Audit> {
    const auto records = slurm::read_node_records(slurm);
    if (!records)
      return fail("slurm_unreachable", "Slurm cannot be asked: " + records.error().cause,
                  "see that scontrol show nodes works there");
    if (records->empty())
      return fail("no_nodes", "Slurm lists no node",
                  "before Slurm 23.02, powered-down nodes show only with PrivateData=cloud");
    return fleet::audit(*records, settled);
  };
  fleet::Audit audit = NEAP_TRY(look());
  if (!arguments.fix || audit.curable.empty()) return outcome_of(std::move(audit));
  tell(fmt::format("The cure, for {} without an instance or a job:\n  scontrol update nodename={} state=power_down\n",
                   counted(audit.curable.size(), "node"), hostlist_of(audit.curable)));
  NEAP_TRY(confirm(arguments, "Go ahead?"));
  // The question may have stood for long.
  std::vector<NodeName> cured;
  std::ranges::set_intersection(audit.curable, NEAP_TRY(look()).curable, std::back_inserter(cured));
  if (const auto changed = slurm::change_nodes(slurm, cured, slurm::Transition::power_down); !changed)
    return fail("cure_failed", changed.error().cause, "run it as root, or as Slurm's own user");
  return outcome_of(NEAP_TRY(look()), std::move(cured));
}

// Slurm's own account, so that it holds even if the controller does not; and with it what only the controller knows.
Result<Outcome> audit_cluster(const Arguments& arguments) {
  auto [name, cluster] = NEAP_TRY(open_named(arguments));
  const deploy::Health health = NEAP_TRY(examine_or_explain(cluster, name));
  const Status& status = health.status;
  const auto slurm = slurm_of(cluster, health);
  auto outcome = slurm ? audit_and_cure(arguments, *slurm, "") : Failure(slurm.error());
  if (!outcome && (outcome.error().code == "not_confirmed" || outcome.error().code == "cure_failed")) return outcome;
  if (!outcome) {
    fleet::Audit known{.capacity = status.capacity, .findings = status.findings};
    known.findings.emplace_back(to_finding(outcome.error())).severity = Severity::warning;
    return outcome_of(std::move(known));
  }
  const auto& compute = health.desired.spec.scheduling;
  for (const auto& finding : status.findings) {
    const auto is_of = [&](const RangeOfNodeset& each) { return finding.nodes.starts_with(each.range->prefix); };
    if (finding.severity == Severity::note || std::ranges::any_of(ranges_in(compute), is_of)) continue;
    outcome->findings.insert(outcome->findings.begin(), finding);
    outcome->ok = false;
  }
  return outcome;
}

}  // namespace

Result<Outcome> doctor(const Arguments& arguments) {
  if (!arguments.file.empty()) return audit_file(arguments.file);
  if (!arguments.name.empty()) return audit_cluster(arguments);
  return audit_and_cure(arguments, NEAP_TRY(slurm_on_path()), settled_time());
}

}  // namespace neap::cli
