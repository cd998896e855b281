#include "fleet/setback.h"

#include <algorithm>

namespace neap::fleet {
namespace {

constexpr Duration first_hold = 10s;
constexpr Duration longest_hold = 10min;

std::string last_step(const Node& node) {
  if (node.agent == nullptr) return "its agent never reported";
  if (node.agent->phase == Phase::ready) return "slurmd started but never registered";
  return fmt::format("its last step was {}", node.agent->step);
}

Error loss_of(const Node& node, std::string fix) {
  if (node.binding == nullptr)
    return {"node_lost", "Slurm held the node to be up, but it had no instance", std::move(fix)};
  const std::string reason = node.instance->reason.empty() ? "" : "; " + node.instance->reason;
  if (node.binding->joined) {
    return {"node_lost", fmt::format("its instance {} ended unasked{}", node.binding->instance, reason),
            "nothing: it is replaced when needed, and Slurm requeues its batch jobs"};
  }
  return {"boot_failed", fmt::format("its instance ended while it booted: {}{}", last_step(node), reason),
          std::move(fix)};
}

}  // namespace

Error cause_of(const Assessed& failed) {
  const Node& node = failed.node;
  std::string fix = "read its boot log with neap logs --node";
  if (failed.condition == Condition::lost) return loss_of(node, std::move(fix));
  if (failed.condition == Condition::undersized) {
    return {
        "boot_failed", "slurmd found fewer CPUs or GPUs, or less memory, than Slurm was told that the node has",
        "lower SchedulableMemory or the CustomSlurmSettings that size the node, or use an image with the GPU driver"};
  }
  if (node.agent != nullptr && node.agent->failure) return *node.agent->failure;
  return {"boot_timeout",
          fmt::format("it did not boot within {}: {}", format_duration(node.goal->boot_timeout), last_step(node)),
          fix + "; if it only needs longer, raise DevSettings.Timeouts"};
}

Setback suffer(const Node& node, Error cause, Time now) {
  const bool repeats = node.setback != nullptr && node.setback->config == node.goal->config;
  const int failed_boots = cause.code == "node_lost" ? 0 : 1 + (repeats ? node.setback->failed_boots : 0);
  return {.node = node.name,
          .cause = std::move(cause),
          .at = now,
          .config = node.goal->config,
          .failed_boots = failed_boots};
}

Time end_of_hold(const Setback& setback, const Goal& goal) {
  if (setback.failed_boots == 0 || setback.config != goal.config) return setback.at;
  return setback.at + std::min(longest_hold, first_hold * (1 << std::min(setback.failed_boots - 1, 10)));
}

}  // namespace neap::fleet
