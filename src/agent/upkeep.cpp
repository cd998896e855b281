#include "agent/upkeep.h"

#include <malloc.h>

#include <algorithm>

#include "agent/accounting.h"
#include "agent/conventions.h"
#include "agent/departure.h"
#include "agent/directory.h"
#include "agent/gpu_health.h"
#include "agent/logins.h"
#include "agent/occupants.h"
#include "agent/services.h"
#include "agent/trial.h"
#include "base/digest.h"
#include "base/log.h"
#include "protocol/layout.h"

namespace neap::agent {
namespace {

Path outcome_file() { return Path(layout::runtime) / "boot-outcome.json"; }
Path assignment_file() { return Path(layout::runtime) / "assignment.json"; }

Result<> follow_mounts(Boot& boot, const NodeConfig& before) {
  if (before.mounts == boot.config().mounts) return {};
  for (const auto& mount : before.mounts) {
    const auto is_the_same = [&](Mount next) {
      next.aws.size_gib = mount.aws.size_gib;  // it grows while mounted
      return next == mount;
    };
    if (std::ranges::none_of(boot.config().mounts, is_the_same)) NEAP_TRY(boot.environment.unmount_shared(mount));
  }
  return mount_storage(boot);
}

// `boot` has the new assignment.
Result<> change_node(Boot& boot, const NodeConfig& before) {
  if (head_name(before.scheduling) != head_name(boot.config().scheduling)) NEAP_TRY(set_host_name(boot));
  NEAP_TRY(follow_mounts(boot, before));
  NEAP_TRY(follow_user_settings(boot));
  NEAP_TRY(follow_logins(boot, before.logins));
  if (before.machine != boot.config().machine || before.mounts != boot.config().mounts ||
      before.region != boot.config().region)
    NEAP_TRY(follow_conventions(boot));
  NEAP_TRY(follow_accounting(boot, before.scheduling.accounting));
  return reconfigure_slurm(boot, before.scheduling);
}

class Upkeep {
 public:
  Upkeep(Boot& boot, Link& link) : boot_(boot), link_(link), journal_(boot.journal) {}

  Result<> run() {
    const std::string program = NEAP_TRY(sha256_of_file(own_program, boot_.environment.program_note()));
    amend([&](AgentState& state) { state.program = program; });
    while (true) {
      auto [assignment, orders] = link_.await_news(Deadline(1s));
      if (orders) orders_ = std::move(orders);
      const bool is_ready = journal_.state().phase == Phase::ready;
      if (assignment && is_ready) take(*std::move(assignment));
      if (orders_ && is_ready) follow(*orders_, program);
      look_for_a_notice();
      if (is_ready) tend_services();
      if (next_chores_.passed()) NEAP_TRY(do_chores());
    }
  }

 private:
  void amend(const std::function<void(AgentState&)>& change) {
    journal_.amend(change);
    remember(journal_.state(), boot_.assignment);
    journal_.flush();  // else the link tells
  }

  void take(Assignment next) {
    const Assignment before = boot_.assignment;
    // A node that is to be replaced still needs to know the queues and the users, but nothing else.
    const bool stays = next.machine == before.machine;
    if (!stays) {
      Scheduling scheduling = std::move(next.config.scheduling);
      Logins logins = std::move(next.config.logins);
      next.config = before.config;
      next.config.logins = std::move(logins);
      next.config.scheduling = std::move(scheduling);
      next.machine = before.machine;
    }
    journal_.say("taking the configuration " + next.digest);
    boot_.deadline = Deadline(next.config.boot_timeout);
    boot_.assignment = next;
    // First, as all else that a change does may need Slurm. There is no way back from it: the other nodes have it too.
    auto changed = next.munge_key == before.munge_key ? Result<>{} : follow_munge_key(boot_);
    if (changed) changed = change_node(boot_, before.config);
    if (!changed) {
      journal_.say(fmt::format("that failed, so it goes back to the one before: {}", changed.error().cause));
      boot_.assignment = before;
      boot_.assignment.munge_key = next.munge_key;
      std::ignore = change_node(boot_, next.config);
    } else if (const auto& scripts = next.config.machine.actions.on_updated;
               stays && !scripts.empty() && next.revision != before.revision) {
      amend([&](AgentState& state) { state.layout = next.layout; });
      changed = run_actions(boot_, "OnNodeUpdated", scripts, next.revision);
      if (!changed) changed.error().cause = "OnNodeUpdated: " + changed.error().cause;
    }
    // Its agent has heard of this revision, so the next one runs OnNodeUpdated again, and this one does not.
    amend([&](AgentState& state) {
      state.config = next.digest;
      state.layout = boot_.assignment.layout;
      if (!changed)
        state.update_failure =
            Error{"update_failed", "the update failed: " + changed.error().cause, changed.error().fix};
      if (changed && (next.revision != before.revision || boot_.config().role == Role::compute))
        state.update_failure.reset();
    });
  }

  void follow(const Orders& orders, const std::string& program) {
    if (!orders.program.empty() && orders.program != program && next_program_.passed()) {
      log("cannot become the neap {}: {}", orders.program, become(orders.program).error().cause);
      next_program_ = Deadline(5s);
    }
    if (orders.trial && orders.trial->id != journal_.state().verdict.trial) {
      const bool is_the_same = orders.trial->scheduling == boot_.config().scheduling;
      const auto tried = is_the_same ? Result<>{} : try_configuration(boot_, orders.trial->scheduling);
      amend([&](AgentState& state) {
        state.verdict = {orders.trial->id, tried ? std::nullopt : std::optional(tried.error())};
      });
    }
    const bool vacant = departure_.follow(boot_.config().role, orders.leaves);
    if (vacant != journal_.state().vacant) amend([&](AgentState& state) { state.vacant = vacant; });
  }

  // Returns only if it cannot. The daemons are not its children, so they go on.
  Result<> become(const std::string& digest) {
    if (sha256_of_file(layout::program) != digest) {
      const net::Response fetched =
          NEAP_TRY(net::Client(boot_.controller)
                       .send({.method = "GET", .target = std::string(route::program_for(own_architecture))}, 10min));
      if (sha256_hex(fetched.body) != digest) return fail("no_program", "the controller has sent another");
      NEAP_TRY(boot_.environment.install_program(fetched.body));
    }
    journal_.say("restarting as the neap " + digest.substr(0, 12));
    return replace_process({.argv = {layout::program, "internal", "agent"}});
  }

  // A real machine has to ask its provider, which can take back only a Spot instance.
  void look_for_a_notice() {
    const bool is_spot = boot_.config().machine.aws.spot || boot_.config().machine.gcp.market != GcpMarket::standard;
    if (boot_.config().role != Role::compute || journal_.state().reclaimed || !next_notice_.passed() ||
        (is_real_ && !is_spot))
      return;
    next_notice_ = Deadline(is_real_ ? 2s : 0s);
    if (!boot_.environment.is_being_reclaimed()) return;
    journal_.say("the provider is taking this instance back");
    amend([](AgentState& state) { state.reclaimed = true; });
  }

  void tend_services() {
    const AgentState before = journal_.state();
    tend_accounting(boot_);
    directory_.tend(boot_);
    const auto defect = boot_.config().scheduling.gpu_checks.empty() ? before.defect : found_defect();
    if (defect != before.defect) journal_.say(defect ? defect->cause.cause : "its defect is withdrawn");
    if (defect != before.defect || journal_.state() != before) amend([&](AgentState& state) { state.defect = defect; });
  }

  Result<> do_chores() {
    next_chores_ = Deadline(1min);
    if (!boot_.config().keeps_whole_logs) trim_logs();
    malloc_trim(0);
    if (boot_.data.role != Role::compute || !link_.has_lost_the_head() || runs_a_job(list_processes())) return {};
    journal_.say("powering off: the head node is silent, and no job runs here");
    return boot_.environment.power_off();
  }

  Boot& boot_;
  Link& link_;
  Journal& journal_;
  const bool is_real_ = boot_.environment.traits().has_own_hardware;
  std::optional<Orders> orders_;
  Departure departure_;
  DirectoryWatch directory_;
  Deadline next_program_{0s};
  Deadline next_notice_{0s};
  Deadline next_chores_{1min};
};

}  // namespace

Result<> keep_up(Boot& boot, Link& link) { return Upkeep(boot, link).run(); }

void remember(const AgentState& state, const Assignment& assignment) {
  if (!assignment.digest.empty()) std::ignore = write_atomically(assignment_file(), encode(assignment), {.mode = 0600});
  std::ignore = write_atomically(outcome_file(), encode(Report{.state = state}));
}

Result<std::optional<Remembered>> recall() {
  const auto outcome = NEAP_TRY(read_document<Report>(outcome_file()));
  if (!outcome) return std::nullopt;
  return Remembered{.state = outcome->state, .assignment = NEAP_TRY(read_document<Assignment>(assignment_file()))};
}

}  // namespace neap::agent
