#include "slurm/commands.h"

#include <algorithm>

#include "base/digest.h"
#include "base/hostlist.h"
#include "base/text.h"

namespace neap::slurm {
namespace {

constexpr Duration patience = 60s;

// sinfo prints a reason raw, so it is kept to one short line.
std::string as_reason(std::string_view text) {
  std::string reason(text.substr(0, 300));
  std::ranges::replace_if(reason, [](unsigned char c) { return c < ' ' || c == '"'; }, ' ');
  return reason;
}

}  // namespace

std::string_view name_of(Transition transition) {
  switch (transition) {
    case Transition::power_up: return "power_up";
    case Transition::power_down: return "power_down";
    case Transition::power_down_asap: return "power_down_asap";
    case Transition::power_down_force: return "power_down_force";
    case Transition::resume: return "resume";
    case Transition::down: return "down";
  }
  std::unreachable();
}

std::vector<std::string> job_listing_arguments() { return {"--all", "--noheader", "--Format", job_listing_format}; }

Result<Version> read_version(const Installation& slurm) {
  const std::string text = NEAP_TRY(output_of(slurm.command("sbin/slurmd", {"-V"}), patience));
  const auto version = parse_version(text);
  if (version && *version >= oldest_supported) return *version;
  return fail("old_slurm", fmt::format("neap needs Slurm 22.05 or later, and slurmd says that it is {}", trim(text)),
              "use an image with a newer Slurm");
}

Result<NodeStates> read_nodes(const Installation& slurm) {
  return parse_node_listing(NEAP_TRY(
      output_of(slurm.command("bin/sinfo", {"--all", "--noheader", "--Format", node_listing_format}), patience)));
}

Result<std::vector<NodeName>> read_nodes_with_reason(const Installation& slurm, std::string_view prefix) {
  const std::string terminator = "|k" + random_hex(16);
  const Command command = slurm.command(
      "bin/sinfo", {"--all", "--noheader", "--list-reasons", "--Format", "NodeList:0|,Reason:0" + terminator});
  return parse_reason_listing(NEAP_TRY(output_of(command, patience)), terminator, prefix);
}

Result<std::vector<Job>> read_jobs(const Installation& slurm) {
  return parse_job_listing(NEAP_TRY(output_of(slurm.command("bin/squeue", job_listing_arguments()), patience)));
}

Result<> change_nodes(const Installation& slurm, std::span<const NodeName> nodes, Transition transition,
                      std::string_view reason) {
  // One argument holds at most 128 KiB.
  constexpr std::size_t batch = 5000;
  for (std::size_t first = 0; first < nodes.size(); first += batch) {
    std::vector<std::string> arguments{
        "update", "nodename=" + hostlist_of(nodes.subspan(first, std::min(batch, nodes.size() - first))),
        fmt::format("state={}", name_of(transition))};
    if (transition == Transition::down) arguments.push_back("reason=" + as_reason(reason));
    NEAP_TRY(output_of(slurm.command("bin/scontrol", arguments), patience));
  }
  return {};
}

}  // namespace neap::slurm
