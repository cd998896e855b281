#include "fleet/agenda.h"

#include <algorithm>

#include "base/digest.h"
#include "provider/programs.h"

namespace neap::fleet {
namespace {

constexpr std::string_view canary_mark = "canary:";

Goal goal_of(const Spec& spec, Group group, const Agenda& agenda, int starts) {
  const NodeConfig config = config_of(spec, group);
  const std::string own = digest_of(config);
  // Head and login nodes hear of every update, for OnNodeUpdated and to try a failed one again.
  const int revision = group.role == Role::compute ? 0 : agenda.revision;
  // A launch that one cap has refused may suit another.
  const std::string caps =
      spec.caps == Caps{} ? ""
                          : fmt::format(".{}.{}", spec.caps.per_hour.value_or(-1), spec.caps.per_month.value_or(-1));
  return {.group = std::move(group),
          .node_config = config,
          .config = short_digest(
              fmt::format("{} {} {} {}{}", own, agenda.layout, revision, agenda.site_settings, agenda.secrets)),
          .machine = machine_digest(config),
          .attempt = fmt::format("{}.{}{}", own, starts, caps)};
}

// The head serves a volume only once it has taken the update.
bool is_yet_to_be_served(const Mount& mount, const Spec& serving) {
  return !mount.aws.store.empty() && mount.kind == "ebs" &&
         std::ranges::none_of(serving.mounts, [&](const Mount& each) {
           return each.name == mount.name && each.kind == mount.kind && each.aws.existing == mount.aws.existing;
         });
}

void add_canaries(Agenda& agenda, const Desired& desired) {
  int number = 0;
  for (auto& group : groups_to_prove(desired.spec, *desired.other)) {
    Goal& goal = agenda.goals.emplace_back(goal_of(*desired.other, std::move(group), agenda, 0));
    goal.purpose = Purpose::canary;
    std::erase_if(goal.node_config.mounts,
                  [&](const Mount& mount) { return is_yet_to_be_served(mount, desired.spec); });
    goal.group.name = canary_of(goal.group.name);
    goal.group.static_nodes = {NodeName(fmt::format("neap-canary-{}", ++number))};
    goal.group.dynamic_nodes.clear();
    goal.machine = goal.attempt = desired.trial;
  }
}

}  // namespace

Agenda agenda_for(const Desired& desired, Scheduling scheduling, int revision, std::string site_settings,
                  std::string program, std::string secrets) {
  const Spec& spec = desired.spec;
  Agenda agenda{.scheduling = std::move(scheduling),
                .site_settings = std::move(site_settings),
                .secrets = std::move(secrets),
                .scaling = spec.scaling,
                .update_strategy = spec.update_strategy,
                .hold_failed_nodes = spec.hold_failed_nodes,
                .node_patterns = node_patterns(spec),
                .program = std::move(program),
                .revision = revision,
                .stopped = desired.stopped,
                .desired = digest_of(desired)};
  if (provider::architectures_in(desired).contains(provider::foreign_architecture))
    agenda.foreign_program = program_for(desired, provider::foreign_architecture);
  agenda.layout = digest_of(agenda.scheduling);
  for (auto& group : groups_of(spec)) agenda.goals.push_back(goal_of(spec, std::move(group), agenda, desired.starts));
  if (desired.trial.empty() || !desired.other) return agenda;

  const Spec& next = *desired.other;
  agenda.trial = {.id = desired.trial, .scheduling = without_machines(next.scheduling)};
  agenda.replaces_head = machine_digest(config_of(next, groups_of(next).front())) != agenda.goals.front().machine;
  if (!desired.skips_canaries) add_canaries(agenda, desired);
  return agenda;
}

GroupName canary_of(const GroupName& group) { return GroupName(fmt::format("{}{}", canary_mark, group)); }

GroupName launched_as(const GroupName& group) {
  return group.text().starts_with(canary_mark) ? GroupName(group.text().substr(canary_mark.size())) : group;
}

}  // namespace neap::fleet
