#include "agent/agent.h"

#include <fcntl.h>

#include "agent/accounting.h"
#include "agent/boot.h"
#include "agent/builder.h"
#include "agent/conventions.h"
#include "agent/directory.h"
#include "agent/enrolment.h"
#include "agent/link.h"
#include "agent/logins.h"
#include "agent/services.h"
#include "agent/upkeep.h"
#include "protocol/layout.h"
#include "provider/provider.h"

namespace neap::agent {
namespace {

// Until the configuration tells the file's own.
constexpr Duration first_timeout = 30min;

struct Step {
  std::string name;
  std::function<Result<>(Boot&)> run;
};

Result<> start_controller(Boot& boot) {
  const provider::Service service{.name = "controller", .argv = {layout::program, "internal", "controller"}};
  NEAP_TRY(
      start_and_await(boot, service, [] { return path_exists(layout::controller_fingerprint); }, "run neap up again"));
  boot.data.controller = boot.self.address;
  boot.data.fingerprint = NEAP_TRY(read_file(layout::controller_fingerprint));
  return {};
}

// A restarted agent `has` the assignment that its node is set up by.
Result<> join(Boot& boot, std::optional<Link>& link, const std::optional<Assignment>& has) {
  const Membership membership = NEAP_TRY(enrol(boot.data, boot.self.instance, boot.deadline));
  boot.node = membership.node;
  boot.controller = membership.controller;
  boot.journal.report_to(membership.controller);
  link.emplace(membership.controller, boot.journal, has);
  boot.assignment = has ? *has : NEAP_TRY(link->await_assignment(boot.deadline));
  // A little early, so that the node's own account of a step that hangs arrives before the controller gives up.
  const Duration timeout = boot.config().boot_timeout;
  boot.deadline = Deadline(timeout - std::min<Duration>(timeout / 4, 5s) - (now() - boot.began));
  return {};
}

// Up to the point where the controller has said who this node is.
std::vector<Step> first_steps(Role role, std::optional<Link>& link, const std::optional<Assignment>& has = {}) {
  std::vector<Step> steps;
  if (role == Role::head) {
    steps = {{"volume", [](Boot& boot) { return boot.environment.mount_volume(); }}, {"controller", start_controller}};
  }
  steps.push_back({"enrol", [&link, has](Boot& boot) { return join(boot, link, has); }});
  return steps;
}

// slurmd is last, so no job meets a node that is half set up.
std::vector<Step> later_steps(const Assignment& assignment) {
  const NodeConfig& config = assignment.config;
  std::vector<Step> steps{{"image", check_image}, {"name", set_host_name}, {"conventions", follow_conventions}};
  const auto add_actions = [&](const std::string& name, const std::vector<Script>& scripts) {
    if (!scripts.empty())
      steps.push_back({name, [name, scripts](Boot& boot) { return run_actions(boot, name, scripts); }});
  };
  const Actions& actions = config.machine.actions;
  if (!actions.on_start.empty() || !actions.on_configured.empty()) steps.push_back({"preflight", warn_of_lacks});
  add_actions("OnNodeStart", actions.on_start);
  steps.insert(steps.end(), {{"storage", mount_storage},
                             {"user", set_up_user},
                             {"logins", [](Boot& boot) { return follow_logins(boot); }},
                             {"munge", start_munge},
                             {"slurm-config", configure_slurm}});
  if (config.role == Role::head) {
    steps.push_back({"slurm-state", prepare_slurm_state});
    if (config.scheduling.accounting.keeper != Bookkeeper::nobody) steps.push_back({"accounting", start_accounting});
    steps.push_back({"slurmctld", start_slurmctld});
  }
  add_actions("OnNodeConfigured", actions.on_configured);
  if (config.role == Role::compute) steps.push_back({"hardware", check_hardware});
  steps.push_back({"sshd", start_sshd});
  if (config.role == Role::head && config.logins.directory) steps.push_back({"directory", check_directory});
  if (config.role == Role::compute && !assignment.is_canary) steps.push_back({"slurmd", start_slurmd});
  return steps;
}

Result<> run_steps(Boot& boot, const std::vector<Step>& steps) {
  for (const auto& step : steps) {
    boot.journal.begin(step.name);
    if (const auto done = step.run(boot); !done) {
      const Error& error = done.error();
      return fail(error.code == "boot_timeout" ? error.code : "boot_failed",
                  fmt::format("the boot failed at step {}: {}", step.name, error.cause), error.fix);
    }
  }
  return {};
}

void boot_node(Boot& boot, std::optional<Link>& link) {
  boot.journal.say(fmt::format("booting {} at {}", boot.self.instance, boot.self.address));
  auto booted = run_steps(boot, first_steps(boot.data.role, link));
  if (booted) booted = run_steps(boot, later_steps(boot.assignment));
  if (booted && boot.data.role == Role::head) booted = confirm_slurm_state(boot);
  boot.journal.amend([&](AgentState& state) {
    state.config = boot.assignment.digest;
    state.layout = boot.assignment.layout;
  });
  AgentState outcome = boot.journal.state();
  outcome.phase = booted ? Phase::ready : Phase::failed;
  if (booted) outcome.step.clear();
  if (!booted) outcome.failure = booted.error();
  // Without it a restarted agent boots again, which is safe.
  remember(outcome, boot.assignment);
  return booted ? boot.journal.finish() : boot.journal.fail(booted.error());
}

// The agent was restarted on a node that has booted. Jobs may be running, so it only takes up its link again.
Result<> resume(Boot& boot, const Remembered& earlier, std::optional<Link>& link) {
  boot.journal.restore(earlier.state);
  for (const auto& step : first_steps(boot.data.role, link, earlier.assignment)) NEAP_TRY(step.run(boot));
  if (earlier.state.phase != Phase::ready) return {};
  boot.slurm = NEAP_TRY(slurm::find_installation());
  boot.slurm_version = slurm::parse_version(earlier.state.slurm).value_or(slurm::oldest_supported);
  return resume_accounting(boot);
}

}  // namespace

Result<> run_agent() {
  const Time began = now();
  for (const char* directory : {layout::logs, layout::runtime}) NEAP_TRY(make_directory(directory));
  const BootData data = NEAP_TRY(decode<BootData>(NEAP_TRY(read_file(layout::boot_data))));
  if (!data.image.empty()) return run_builder(data);
  const auto environment = NEAP_TRY(provider::open_node_environment(data));
  // Scripts may print secrets.
  Journal journal(NEAP_TRY(open_file(Path(layout::logs) / "boot.log", O_RDWR | O_CREAT | O_APPEND, 0600)));
  Boot boot{.environment = *environment,
            .journal = journal,
            .data = data,
            .self = NEAP_TRY(environment->identity()),
            .began = began,
            .deadline = Deadline(first_timeout)};
  std::optional<Link> link;
  if (const auto earlier = NEAP_TRY(recall())) {
    NEAP_TRY(resume(boot, *earlier, link));
  } else {
    boot_node(boot, link);
  }
  // The controller is restarted until it works. If it comes to, it would wait for a head that has given up.
  if (!link && journal.state().step == "controller") {
    wait_until([] { return path_exists(layout::controller_fingerprint); }, Deadline(std::chrono::years(1)), 200ms);
    boot.began = now();
    boot.deadline = Deadline(first_timeout);
    boot_node(boot, link);
  }
  if (link) return keep_up(boot, *link);
  // It has waited out its whole boot for the head.
  std::this_thread::sleep_for(1min);
  if (data.role == Role::compute) NEAP_TRY(environment->power_off());
  while (true) std::this_thread::sleep_for(1h);
}

}  // namespace neap::agent
