#include "deploy/update.h"

#include <algorithm>

#include "base/digest.h"
#include "base/hostlist.h"
#include "deploy/old_logs.h"
#include "protocol/layout.h"

namespace neap::deploy {
namespace {

const Finding* first_of(const Status& status, std::initializer_list<std::string_view> codes) {
  const auto found = std::ranges::find_if(
      status.findings, [&](const Finding& each) { return std::ranges::count(codes, each.code) > 0; });
  return found == status.findings.end() ? nullptr : &*found;
}

std::string waiting_for(const Status& status) {
  std::map<std::string, std::vector<NodeName>> by_step;
  for (const auto& node : status.nodes) {
    if (node.condition == "booting")
      by_step[node.step.empty() ? node.condition : "at step " + node.step].push_back(node.name);
  }
  std::vector<std::string> parts;
  parts.reserve(by_step.size());
  for (const auto& [step, nodes] : by_step) parts.push_back(fmt::format("{} {}", hostlist_of(nodes), step));
  return parts.empty() ? "waiting for the head node" : fmt::format("{}", fmt::join(parts, "; "));
}

Error error_of(const Finding& finding) {
  return {finding.code, finding.nodes.empty() ? finding.message : fmt::format("{}: {}", finding.nodes, finding.message),
          finding.fix};
}

// The login nodes of the first release must leave for a new program, and its spec does not say how long they may take.
void adopt_graces(Spec& spec, const Spec& next) {
  for (LoginPool& pool : spec.login_pools) {
    const auto same = std::ranges::find(next.login_pools, pool.name, &LoginPool::name);
    if (same != next.login_pools.end()) pool.grace = same->grace;
  }
}

// A controller in a cloud looks at the store only twice a minute. Without a way in, the operator waits for that.
void ring_doorbell(provider::Cluster& cluster, const Status& status, const Spec& spec) {
  if (cluster.pace.routine == 0ms || status.nodes.empty()) return;
  const auto touch = cluster.access->exec(
      {.node = status.nodes.front(), .head = status.head, .user = spec.user, .argv = {"touch", layout::doorbell}});
  if (touch) std::ignore = run(*touch, 15s);
}

class Update {
 public:
  Update(const Work& work, const Desired& before, Status status)
      : work_(work), stored_(before), status_(std::move(status)) {}

  Result<Desired> carry_out(const Desired& next) {
    Desired serving = stored_;
    serving.other.reset();
    serving.trial.clear();
    serving.skips_canaries = false;
    // First, so that the controller that reads the new spec is one that knows all of it.
    const std::string& heads = program_for(next, serving.spec.head.architecture);
    if (serving.program != next.program || serving.arm64_program != next.arm64_program || status_.program != heads) {
      serving.program = next.program;
      serving.arm64_program = next.arm64_program;
      adopt_graces(serving.spec, next.spec);
      NEAP_TRY(enter(serving, [&](const Status& status) { return status.program == heads && status.applied; }));
    }
    if (serving.revision == next.revision) return finish(serving);
    // What is left is harmless, and goes the next time.
    std::ignore = remove_old_logs(*work_.cluster.store, serving.spec, status_);
    if (const auto proved = prove(serving, next.spec); !proved) return give_up(serving, proved.error());
    Desired taking = next;
    taking.other = serving.spec;
    const auto taken = enter(
        taking, [](const Status& status) { return status.applied || first_of(status, {"update_failed"}) != nullptr; });
    const Finding* refusal = taken ? first_of(status_, {"update_failed"}) : nullptr;
    if (taken && refusal == nullptr) return finish(next);

    const Error cause = taken ? error_of(*refusal) : taken.error();
    if (serving.spec == next.spec || !work_.lease.check()) return Failure(cause);
    work_.progress.say("going back to the previous configuration");
    serving.revision = next.revision + 1;
    Desired returning = serving;
    returning.other = next.spec;
    if (const auto back = enter(returning, [](const Status& status) { return status.applied; }); !back)
      return fail(
          cause.code,
          fmt::format("{}; and the previous configuration could not be restored: {}", cause.cause, back.error().cause),
          cause.fix);
    return give_up(serving, cause);
  }

 private:
  Result<> enter(const Desired& stage, const std::function<bool(const Status&)>& enough,
                 Scope scope = Scope::additions) {
    NEAP_TRY(apply(work_, stage, scope));
    if (!stored_.other) ring_doorbell(work_.cluster, status_, stored_.spec);
    stored_ = stage;
    status_ = NEAP_TRY(await_status(work_.cluster, stage, enough, work_.progress));
    if (status_.heeds == digest_of(stage) && enough(status_) && status_.state != ClusterState::failed) return {};
    return Failure(error_of(status_.findings.at(0)));
  }

  Result<> prove(Desired stage, const Spec& next) {
    const bool has_canaries = !work_.order.skips_canaries && !groups_to_prove(stage.spec, next).empty();
    if (!has_canaries && without_machines(stage.spec.scheduling) == without_machines(next.scheduling)) return {};
    work_.progress.say(has_canaries ? "trying the new configuration, with canaries"
                                    : "trying Slurm's new configuration");
    stage.other = next;
    stage.trial = random_hex(12);
    stage.skips_canaries = !has_canaries;
    NEAP_TRY(enter(
        stage, [&](const Status& status) { return status.verdict.trial == stage.trial; },
        has_canaries ? Scope::additions : Scope::nothing));
    if (!status_.verdict.failure) return {};
    Error failure = *status_.verdict.failure;
    if (failure.code != "bad_slurm_configuration") failure.fix += ". If only a real node can pass, add --skip-canaries";
    return Failure(failure);
  }

  Result<Desired> finish(const Desired& last) {
    NEAP_TRY(apply(work_, last, Scope::everything));
    return last;
  }

  Result<Desired> give_up(const Desired& serving, const Error& cause) {
    // What is left over is harmless, and the next `up` removes it.
    if (finish(serving))
      std::ignore =
          await_status(work_.cluster, serving, [](const Status& status) { return status.applied; }, work_.progress);
    return fail(cause.code, cause.cause + "\nThe cluster keeps serving on its previous configuration.", cause.fix);
  }

  const Work& work_;
  Desired stored_;
  Status status_;
};

}  // namespace

Result<Status> await_status(provider::Cluster& cluster, const Desired& desired,
                            const std::function<bool(const Status&)>& enough, const Progress& progress) {
  const Spec& spec = desired.spec;
  const std::string digest = digest_of(desired);
  Result<Health> health;
  // A head that was just launched may not be listed yet.
  const Deadline listed(20 * cluster.pace.lag);
  const auto has_settled = [&] {
    health = examine(cluster, spec.name, Asker::lease_holder);
    if (!health) return true;
    const Status& status = health->status;
    if (status.state == ClusterState::failed) return listed.passed() || first_of(status, {"head_missing"}) == nullptr;
    if (first_of(status, {"controller_silent", "store_unreadable", "disk_full"}) != nullptr) return true;
    // Another operator may have gone on from here.
    if (status.heeds == (health->desired == desired ? digest : digest_of(health->desired)) && enough(status))
      return true;
    progress.update(waiting_for(status));
    return false;
  };
  const Duration patience =
      spec.head_boot_timeout +
      std::max(spec.scheduling.boot_timeout, desired.other ? desired.other->scheduling.boot_timeout : 0ms) + 1min;
  const bool in_time =
      wait_until(has_settled, Deadline(patience), 50ms + 2 * cluster.pace.urgent, 2ms + cluster.pace.urgent / 2);
  Status status = NEAP_TRY(health).status;
  if (const Finding* obstacle = first_of(status, {"controller_silent", "store_unreadable", "disk_full"}))
    std::swap(status.findings.front(), status.findings[obstacle - status.findings.data()]);
  if (!in_time) {
    status.findings.insert(status.findings.begin(),
                           {.code = "timeout",
                            .message = fmt::format("the cluster is not ready after {}: {}", format_duration(patience),
                                                   waiting_for(status)),
                            .fix = "see neap status and neap logs"});
  }
  return status;
}

Result<Desired> update(const Work& work, const Desired& before, const Desired& next, const Status& status) {
  return Update(work, before, status).carry_out(next);
}

Result<Desired> amend(provider::Cluster& cluster, const std::function<void(Desired&)>& change) {
  const auto lease = NEAP_TRY(Lease::take(*cluster.store, ClusterState::updating));
  Health health = NEAP_TRY(examine(cluster, {}, Asker::lease_holder));
  if (program_for(health.desired, health.desired.spec.head.architecture).empty())
    return fail("older_cluster", "an older neap runs this cluster, and cannot do that",
                "run neap up with its file first");
  change(health.desired);
  NEAP_TRY(cluster.store->put(store_key::desired, encode(health.desired)));
  ring_doorbell(cluster, health.status, health.desired.spec);
  return health.desired;
}

}  // namespace neap::deploy
