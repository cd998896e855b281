#include "fleet/setback.h"

#include <algorithm>

#include "base/text.h"

namespace neap::fleet {
namespace {

constexpr Duration first_hold = 10s;
constexpr Duration first_closure = 20s;
constexpr Duration longest_hold = 10min;
constexpr auto read_the_log = "read its boot log with neap logs --node";
constexpr auto replaced = "nothing: it is replaced when needed, and its batch jobs are requeued";

Duration doubled(Duration first, int count) {
  return count <= 0 ? 0ms : std::min(longest_hold, first * (1 << std::min(count - 1, 10)));
}

std::string last_sign(const Node& node, std::string_view console) {
  if (node.agent_is(Phase::ready)) return "slurmd started but never registered";
  if (node.agent != nullptr) return fmt::format("its last step was {}", node.agent->step);
  std::string end(last_lines(trim(console), 3));
  keep_tail(end, 400);
  return end.empty() ? "its agent never reported" : "its agent never reported; its console ends with: " + end;
}

Error loss_of(const Node& node, std::string_view console) {
  if (node.binding == nullptr) return {"node_lost", "Slurm held the node to be up, but it had no instance", replaced};
  const std::string reason = node.instance->reason.empty() ? "" : "; " + node.instance->reason;
  if (node.binding->joined)
    return {"node_lost", fmt::format("its instance {} ended unasked{}", node.binding->instance, reason), replaced};
  return {"boot_failed", fmt::format("its instance ended while it booted: {}{}", last_sign(node, console), reason),
          read_the_log};
}

Error fault_of(const Node& node) {
  const std::string& reason = node.slurm->reason;
  if (!node.slurm->state.has(slurm::Flag::invalid_reg))
    return {"node_faulted", fmt::format("Slurm took it out of service: {}", reason),
            "read /var/log/slurmctld.log on the head node; the node is replaced"};
  return {
      "boot_failed",
      fmt::format("slurmd found fewer CPUs or GPUs, or less memory, than Slurm was told that the node has: {}", reason),
      "lower SchedulableMemory or the CustomSlurmSettings that size the node, or use an image with the GPU driver"};
}

}  // namespace

Error cause_of(const Assessed& failed, const World& world) {
  const Binding* binding = failed.node.binding;
  const std::string* read = binding != nullptr ? find_in(world.consoles, binding->instance) : nullptr;
  const std::string console = read != nullptr ? *read : "";
  const auto& [node, condition] = failed;
  if ((node.agent != nullptr && node.agent->reclaimed) || (node.instance != nullptr && node.instance->reclaimed))
    return {"node_reclaimed", "the provider took its Spot instance back", replaced};
  if (node.agent != nullptr && node.agent->failure) return *node.agent->failure;
  if (node.defect() != nullptr) return node.defect()->cause;
  if (auto told = failure_on_console(console)) return *std::move(told);
  if (node.ailment() != nullptr && is_one_of(condition, {Condition::hung, Condition::lost}))
    return {node.ailment()->code, node.ailment()->cause, replaced};
  if (condition == Condition::lost && node.closure != nullptr) return {"node_lost", node.closure->cause, replaced};
  if (condition == Condition::lost) return loss_of(node, console);
  if (condition == Condition::faulted) return fault_of(node);
  if (condition == Condition::hung) return {"node_hung", "its instance runs, but has stopped answering", replaced};
  if (condition == Condition::stuck)
    return {"node_stuck", fmt::format("Slurm had it as {} for too long", node.slurm->state.text()), replaced};
  if (node.agent_is(Phase::ready))
    return {"boot_timeout", last_sign(node, console),
            "let the node reach the head on TCP port 6820, and the head the node on 6818"};
  return {"boot_timeout",
          fmt::format("it did not boot within {}: {}", format_duration(node.goal->node_config.boot_timeout),
                      last_sign(node, console)),
          fmt::format("{}; if it only needs longer, raise DevSettings.Timeouts", read_the_log)};
}

bool is_a_loss(const Error& cause) { return cause.code.starts_with("node_"); }
bool is_a_repair(const Error& cause) {
  return cause.code == "node_hung" || cause.code == "node_impaired" || cause.code == "node_maintenance" ||
         cause.code == "node_unreachable";
}
bool is_a_failed_boot(const Error& cause) { return cause.code.starts_with("boot_"); }

Setback suffer(const Node& node, Error cause) {
  const int before = node.setback != nullptr ? node.setback->failed_boots : 0;
  const bool died_young = node.binding != nullptr && node.now - node.binding->since < sound_lifetime;
  int count = before + 1;
  if (is_a_loss(cause))
    count = died_young && node.setback != nullptr && cause.code != "node_reclaimed" ? before + 1 : 0;
  // Its nodeset waits out a refused launch.
  if (!is_a_loss(cause) && !is_a_failed_boot(cause) && node.belongs_in_slurm()) count = 0;
  return {.node = node.name,
          .cause = std::move(cause),
          .at = node.now,
          .config = node.goal->attempt,
          .failed_boots = count};
}

Outage suffer(const Outage* before, const Node& node, const Error& cause) {
  Outage outage = before != nullptr ? *before : Outage{.group = node.goal->group.name, .attempt = node.goal->attempt};
  // What was launched before it closed is no news.
  const Time launched = node.binding != nullptr ? node.binding->since : node.now;
  if (outage.closures > 0 && launched <= outage.at) return outage;
  outage.cause = cause;
  outage.at = node.now;
  if (is_a_failed_boot(cause)) ++outage.failed_boots;
  if (!is_a_failed_boot(cause) || outage.failed_boots >= boots_before_outage || outage.closures > 0) ++outage.closures;
  return outage;
}

Time end_of_hold(const Setback& setback) { return setback.at + doubled(first_hold, setback.failed_boots); }
Time end_of_hold(const Outage& outage) { return outage.at + doubled(first_closure, outage.closures); }

Error fleet_stopped() { return {"stopped", "the compute fleet is stopped", "run neap start"}; }

Error redefinition() {
  return {"redefined", "an update has removed it or changed its size",
          "nothing: Slurm is told once no job needs the old definition"};
}

std::optional<Error> bar_on(const Node& node) {
  if (node.is_holdover) return redefinition();
  if (node.agenda->stopped && node.belongs_in_slurm()) return fleet_stopped();
  if (node.closure != nullptr) return *node.closure;
  if (node.setback != nullptr && node.now < end_of_hold(*node.setback)) return node.setback->cause;
  if (node.outage != nullptr && node.now < end_of_hold(*node.outage)) return node.outage->cause;
  if (node.cap != nullptr) return *node.cap;
  return std::nullopt;
}

}  // namespace neap::fleet
