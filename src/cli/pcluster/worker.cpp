#include "cli/pcluster/worker.h"

#include <algorithm>

#include "base/digest.h"

namespace neap::cli::pcluster {
namespace {

constexpr Duration longest_wait_for_the_lease = 2h;

Operation successor_of(const Recollection& last, const Commission& commission) {
  const Time started = now();
  const Operation before = last.operation.value_or(Operation{.arn = commission.arn, .created = started});
  Operation next{.deed = commission.deed,
                 .started = started,
                 .revision = before.revision,
                 .arn = before.arn,
                 .created = before.created,
                 .file = before.file,
                 .history = before.history};
  next.history.push_back(
      {.at = started, .status = Standing{commission.deed}.stack_status(), .reason = "User Initiated"});
  return next;
}

// `recorder` may be empty until the first step.
deploy::Progress progress_into(const std::unique_ptr<Recorder>& recorder) {
  const auto announce = [&recorder](deploy::Action action, const provider::ResourceKey& key) {
    if (!recorder) return;
    const Deed deed = action == deploy::Action::create   ? Deed::creation
                      : action == deploy::Action::remove ? Deed::deletion
                                                         : Deed::update;
    recorder->note({.at = now(), .kind = key.kind, .name = key.name, .status = Standing{deed}.stack_status()});
    if (deed == Deed::deletion && key == provider::store_resource) recorder->fall_silent();
  };
  const auto say = [&recorder](std::string_view what) {
    if (recorder)
      recorder->note(
          {.at = now(), .status = Standing{recorder->operation().deed}.stack_status(), .reason = std::string(what)});
  };
  return {.announce = announce, .say = say, .update = [](const std::string&) {}};
}

void conclude(Recorder& recorder, const Standing& end, int revision) {
  recorder.amend([&](Operation& operation) {
    operation.has_ended = true;
    operation.failures = end.causes;
    operation.is_rolled_back = end.is_rolled_back;
    operation.revision = revision;
    operation.history.push_back({.at = now(), .status = end.cluster_status(), .reason = end.reason()});
    if (end.is_rolled_back) operation.history.push_back({.at = now(), .status = end.stack_status()});
  });
}

// Only the instances go. The logs are in the store, and no failure deletes data.
Result<> end_instances(provider::Cluster& cluster, const deploy::Progress& progress) {
  const auto lease = NEAP_TRY(deploy::Lease::take(*cluster.store, ClusterState::creating));
  std::vector<provider::Found> removed;
  // The head launches nodes until it is gone.
  for (const bool is_the_head : {true, false}) {
    if (!is_the_head) std::this_thread::sleep_for(cluster.pace.lag);
    auto doomed = NEAP_TRY(cluster.resources->find());
    std::erase_if(doomed, [&](const provider::Found& each) {
      return is_the_head ? each.key != provider::head_resource : each.nature != provider::Nature::node;
    });
    NEAP_TRY(deploy::remove_all(cluster, doomed, lease.get(), progress, removed));
  }
  return {};
}

std::vector<Cause> await_nodes(Prepared& prepared, const Desired& desired, const deploy::Progress& progress) {
  const auto status = await_outcome(prepared, desired, progress);
  return causes_of(status ? status->findings : std::vector{to_finding(status.error())}, desired.spec);
}

}  // namespace

Result<> bring_about(Prepared& prepared, const Commission& commission) {
  provider::Cluster& cluster = prepared.cluster;
  const Spec& spec = prepared.proposal.desired.spec;
  const GivenFile file{fmt::format("files/{}.yaml", short_digest(commission.content)), digest_of(spec),
                       commission.tags};
  std::unique_ptr<Recorder> recorder;
  deploy::Progress progress = progress_into(recorder);
  progress.begun = [&]() -> Result<> {
    NEAP_TRY(cluster.store->put(file.key, commission.content));
    recorder = NEAP_TRY(Recorder::start(*cluster.store, [&](const Recollection& last) -> Result<Operation> {
      if (last.is_running || (last.operation && commission.deed == Deed::creation))
        return fail("busy", fmt::format("{} has begun to change this cluster", last.operation->worker),
                    "wait until that ends");
      Operation next = successor_of(last, commission);
      if (commission.deed == Deed::creation) next.file = file;
      if (prepared.proposal.before) next.revision = prepared.proposal.before->desired.revision;
      return next;
    }));
    commission.accepted(recorder->operation());
    return {};
  };
  const auto desired = carry_out(prepared, progress);
  if (!recorder) return Failure(desired.error());

  Standing end{commission.deed, Stage::failed};
  if (desired) {
    const bool is_still_ours = recorder->amend([&](Operation& operation) {
      operation.has_converged = true;
      operation.revision = desired->revision;
      operation.file = file;
    });
    if (!is_still_ours) return {};
    end.causes = await_nodes(prepared, *desired, progress);
  } else {
    end.causes = {{"ResourceCreationFailure", sentence_of(to_finding(desired.error()))}};
  }
  const auto health = deploy::examine(cluster, spec.name);
  if (health && health->status.state == ClusterState::deleting) return {};
  // What has become of it since is another operator's work.
  const bool is_untouched = !desired || (health && health->desired == *desired);
  if (end.causes.empty()) {
    end.stage = Stage::complete;
  } else if (commission.deed == Deed::update) {
    end.is_rolled_back = !desired && health && !health->desired.other && health->desired.spec != spec;
  } else if (commission.rolls_back && is_untouched) {
    recorder->note({.at = now(), .status = "ROLLBACK_IN_PROGRESS", .reason = end.reason()});
    if (!recorder->amend([](Operation&) {})) return {};
    const auto ended = end_instances(cluster, progress);
    end.is_rolled_back = ended.has_value();
    if (!ended)
      end.causes.push_back(
          {"ClusterCreationFailure", "its instances could not be ended: " + sentence_of(to_finding(ended.error()))});
  }
  conclude(*recorder, end, desired ? desired->revision : health ? health->desired.revision : 0);
  return {};
}

Result<> do_away_with(NamedCluster& named, const Commission& commission) {
  provider::Cluster& cluster = named.cluster;
  const auto health = deploy::examine(cluster, named.name);
  const int revision = health ? health->desired.revision : 0;
  const auto compose = [&](const Recollection& last) -> Result<Operation> {
    Operation next = successor_of(last, commission);
    next.revision = revision;
    return next;
  };
  const std::unique_ptr<Recorder> recorder = Recorder::start(*cluster.store, compose).value_or(nullptr);
  if (recorder) commission.accepted(recorder->operation());

  // A creation or an update that is under way ends first.
  std::optional<Finding> failure;
  const auto has_had_its_turn = [&] {
    const auto lease = deploy::last_lease(*cluster.store).value_or(std::nullopt);
    failure = Finding{.code = "busy", .message = "another run of neap goes on changing this cluster", .fix = "end it"};
    if (lease && deploy::is_in_force(*lease)) return false;
    const auto demolition = plan_down(cluster, false, Habit::delete_storage);
    const auto outcome =
        demolition ? demolish(named, *demolition, progress_into(recorder)) : Failure(demolition.error());
    failure = !outcome      ? to_finding(outcome.error())
              : outcome->ok ? std::nullopt
                            : std::optional(outcome->findings.at(0));
    return !failure || failure->code != "busy";
  };
  wait_until(has_had_its_turn, Deadline(longest_wait_for_the_lease), 100ms + 10 * cluster.pace.urgent,
             20ms + cluster.pace.urgent);
  if (!failure) return {};
  if (recorder) conclude(*recorder, {Deed::deletion, Stage::failed, {{"", sentence_of(*failure)}}}, revision);
  return fail(failure->code, failure->message, failure->fix);
}

}  // namespace neap::cli::pcluster
