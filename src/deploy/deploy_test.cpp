#include <gmock/gmock.h>

#include <atomic>
#include <latch>

#include "base/parallel.h"
#include "base/testing.h"
#include "deploy/health.h"
#include "deploy/lease.h"
#include "deploy/old_logs.h"
#include "deploy/remit.h"
#include "deploy/steps.h"
#include "provider/testing.h"

namespace neap::deploy {
namespace {

using provider::Found;
using provider::Marks;
using provider::Nature;
using provider::OnChange;
using provider::Resource;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

const provider::ResourceKey key{.kind = "thing", .name = "a"};
const Marks marks{.incarnation = Incarnation("now"), .digest = "1"};
const Marks changed{.incarnation = Incarnation("now"), .digest = "2"};
const Marks kept{.incarnation = Incarnation("before"), .deletion = Deletion::keep};

std::vector<Action> actions(const std::vector<Found>& found, const std::vector<Resource>& wanted) {
  std::vector<Action> all;
  for (const auto& step : steps_between(found, wanted)) all.push_back(step.action);
  return all;
}

Spec two_queues(int static_nodes_of_b, const std::string& type_of_a = "c5.large") {
  const auto queue = [](const std::string& name, int count, const std::string& type) {
    return Partition{.name = name,
                     .nodesets = {{.name = "c",
                                   .machine = {.instance_types = {type}},
                                   .static_nodes = {.prefix = name + "-st-", .count = count},
                                   .dynamic_nodes = {.prefix = name + "-dy-", .count = 2}}}};
  };
  return {.scheduling = {.partitions = {queue("a", 1, type_of_a), queue("b", static_nodes_of_b, "c5.large")}}};
}

TEST(Remit, AnswersOnlyForWhatTheRunAskedFor) {
  const Health before{.desired = {.spec = two_queues(0)}};
  const auto fails = [](const Remit& remit, const std::string& nodes, const std::string& code = "no_capacity") {
    return has_errors(remit.judge({{.code = code, .nodes = nodes}}));
  };
  const Remit growth(before, two_queues(1));
  EXPECT_FALSE(fails(growth, "a-st-1,a-dy-[1-2]"));
  EXPECT_FALSE(fails(growth, "a-st-1", "boot_failed"));
  EXPECT_TRUE(fails(growth, "a-st-1", "update_failed"));
  EXPECT_TRUE(fails(growth, "a-st-1,b-st-1"));
  EXPECT_TRUE(fails(growth, "head"));
  EXPECT_TRUE(fails(growth, ""));
  EXPECT_TRUE(fails(Remit(before, two_queues(0, "m5.large")), "a-st-1"));
  EXPECT_TRUE(fails(Remit(before, two_queues(0)), "a-st-1"));
  EXPECT_FALSE(fails(Remit(before, two_queues(0)), "a-dy-1"));
  EXPECT_TRUE(fails(Remit(std::nullopt, two_queues(0)), "a-dy-1"));

  Status status{.findings = {{.code = "no_capacity", .nodes = "a-st-1"}}, .applied = true};
  EXPECT_FALSE(growth.has_an_outcome(status));
  status.nodes = {{.name = NodeName("b-st-1"), .condition = "idle"}};
  EXPECT_TRUE(growth.has_an_outcome(status));
}

TEST(Steps, FollowTheMarks) {
  const Resource replaceable{.key = key, .marks = marks, .on_change = OnChange::replace};
  EXPECT_THAT(actions({}, {replaceable}), ElementsAre(Action::create));
  EXPECT_THAT(actions({{.key = key, .marks = marks}}, {replaceable}), IsEmpty());
  EXPECT_THAT(actions({{.key = key, .marks = changed}}, {replaceable}), ElementsAre(Action::replace));
  EXPECT_THAT(actions({{.key = key, .marks = marks, .fault = "dead"}}, {replaceable}), ElementsAre(Action::replace));
  EXPECT_THAT(actions({{.key = key, .marks = changed}}, {{.key = key, .marks = marks}}), ElementsAre(Action::update));
  EXPECT_THAT(actions({{.key = key}}, {}), ElementsAre(Action::remove));
  const std::vector<Found> twins{{.key = key, .id = "stale", .marks = changed},
                                 {.key = key, .id = "good", .marks = marks}};
  EXPECT_EQ(steps_between(twins, std::vector{replaceable}).at(0).found->id, "stale");
}

TEST(Steps, ReplaceOnlyForTheFixedPartOfADigest) {
  const auto with = [](std::string digest) {
    return Marks{.incarnation = marks.incarnation, .digest = std::move(digest)};
  };
  const auto step_from = [&](Found found) {
    found.key = key;
    const Resource wanted{.key = key, .marks = with(provider::split_digest("a", "1")), .on_change = OnChange::replace};
    const Step step = steps_between({&found, 1}, {&wanted, 1}).at(0);
    return fmt::format("{}: {}", name_of(step.action), step.reason);
  };
  EXPECT_EQ(step_from({.marks = with("a.2")}), "update: its settings changed");
  EXPECT_EQ(step_from({.marks = with("a.2"), .fault = "it is stopped", .mendable = true}), "update: it is stopped");
  EXPECT_EQ(step_from({.marks = with("b.1")}), "replace: a setting changed that only a new one can take");
  EXPECT_EQ(step_from({.marks = with("whole")}), "replace: an older neap made it");
  EXPECT_EQ(step_from({.marks = with("")}), "replace: it was left unfinished");
}

TEST(Steps, ALocalHostIsReplacedOnlyForWhatAnOlderOneCannotTake) {
  const auto cluster = *provider::open_cluster({}, ClusterName("a"));
  const Desired before{.incarnation = marks.incarnation,
                       .spec = {.user = "ada", .mounts = {{.name = "data", .path = "/data"}}}};
  const auto steps_to = [&](const Desired& after, bool is_older) {
    std::vector<Found> found;
    for (const auto& each : cluster.resources->graph(before)) {
      found.push_back({.key = each.key,
                       .marks = each.marks,
                       .nature = each.key.kind == "storage" ? Nature::data : Nature::fixture});
      if (is_older) found.back().limited_to = each.demands;
    }
    std::vector<std::string> all;
    for (const auto& step : steps_between(found, cluster.resources->graph(after)))
      all.push_back(fmt::format("{} {}", name_of(step.action), step.key.kind));
    return all;
  };
  Desired after = before;
  after.trial = "1";
  after.revision = after.starts = 1;
  after.stopped = true;
  after.spec.scheduling.partitions = {{.name = "new"}};
  EXPECT_THAT(steps_to(after, true), IsEmpty());
  after.program = "new";
  after.spec.mounts.clear();
  EXPECT_THAT(steps_to(after, true), ElementsAre("update network"));
  after.other.emplace(after.spec).local.image = "/srv/new";
  EXPECT_THAT(steps_to(after, false), ElementsAre("update network"));
  EXPECT_THAT(steps_to(after, true), ElementsAre("replace network", "replace instance"));
  std::swap(after.spec, *after.other);
  EXPECT_THAT(steps_to(after, false), ElementsAre("update network", "replace instance"));
}

TEST(Steps, NeverDeleteDataOrNodes) {
  const Resource replaceable{.key = key, .marks = marks, .on_change = OnChange::replace};
  EXPECT_THAT(actions({{.key = key, .nature = Nature::data}, {.key = key, .nature = Nature::node}}, {}), IsEmpty());
  EXPECT_THAT(actions({{.key = key, .marks = changed, .nature = Nature::data}}, {replaceable}),
              ElementsAre(Action::update));
  EXPECT_THAT(actions({{.key = key, .marks = kept, .nature = Nature::data}}, {replaceable}),
              ElementsAre(Action::adopt));
}

TEST(Teardown, GoesByStageAndKeepsData) {
  const std::vector<Found> found{
      {.id = "last", .marks = marks}, {.id = "data", .marks = kept, .stage = 1}, {.id = "first", .stage = 2}};
  EXPECT_THAT(teardown_of(found, false).removed, ElementsAre(found[2], found[0]));
  EXPECT_THAT(teardown_of(found, true).removed, ElementsAre(found[2], found[1], found[0]));
  EXPECT_EQ(incarnation_of(found), marks.incarnation);
  EXPECT_EQ(incarnation_of(teardown_of(found, false).kept), std::nullopt);
}

TEST(Parallel, RunsIndependentTasksTogetherAndStopsAtAFailure) {
  std::latch both(2);
  std::atomic<int> done = 0;
  const auto meet = [&]() -> Result<> {
    both.arrive_and_wait();
    ++done;
    return {};
  };
  const auto refuse = [&]() -> Result<> { return fail(std::to_string(done), ""); };
  EXPECT_EQ(run_in_parallel({{{3}, meet}, {{}, meet}, {{}, meet}, {{1, 2}, refuse}}).error().code, "2");
  EXPECT_EQ(done, 2);
  EXPECT_EQ(run_in_parallel({{{1}, meet}, {{0}, meet}}).error().code, "bug");
}

TEST(Lease, HasOneHolderAndWhoeverLosesItStops) {
  const ScratchDirectory home;
  auto cluster = *provider::open_cluster({.home = home.path()}, ClusterName("a"));
  ASSERT_OK(cluster.resources->create({.key = provider::store_resource}, {}, {}));
  provider::ObjectStore& store = *cluster.store;
  auto lease = Lease::take(store, ClusterState::creating);
  ASSERT_OK(lease);
  EXPECT_EQ(Lease::take(store, ClusterState::deleting).error().code, "busy");
  lease->reset();

  lease = Lease::take(store, ClusterState::creating, 40ms);
  ASSERT_OK(lease);
  const std::string elsewhere =
      encode(LeaseRecord{.holder = "other", .process = "another-machine 1 1", .expires = now() + 1h});
  ASSERT_TRUE(wait_until(
      [&] { return store.put_if(store_key::lease, elsewhere, (*store.get(store_key::lease))->version)->has_value(); },
      Deadline(60s)));
  EXPECT_TRUE(wait_until([&] { return !(*lease)->check(); }, Deadline(60s)));
  lease->reset();
  EXPECT_THAT(Lease::take(store, ClusterState::creating).error().cause, HasSubstr("other"));
}

TEST(Judge, TrustsOnlyAFreshStatusFromThePresentHead) {
  const Time start{10h};
  HeadEvidence evidence{.now = start,
                        .head = provider::Instance{.id = InstanceId("new"), .launched = start},
                        .published = Status{.written = start, .head = InstanceId("old"), .state = ClusterState::ready},
                        .boot_timeout = 30min};
  EXPECT_EQ(judge(evidence).state, ClusterState::creating);
  evidence.console =
      fmt::format("step volume\n{}{}\r\n", console_failure_mark, encode(Error{"boot_failed", "no disk", "add one"}));
  EXPECT_EQ(judge(evidence).findings.at(0).message, "no disk");
  evidence.console = "kernel panic";
  evidence.now += 31min;
  EXPECT_THAT(judge(evidence).findings.at(0).message, HasSubstr("kernel panic"));
  evidence.published->head = evidence.head->id;
  EXPECT_EQ(judge(evidence).findings.at(0).code, "controller_silent");
  evidence.now = start;
  EXPECT_EQ(judge(evidence).state, ClusterState::ready);
  evidence.head.reset();
  EXPECT_EQ(judge(evidence).findings.at(0).code, "head_missing");
  evidence.was_being_deleted = true;
  EXPECT_EQ(judge(evidence).findings.at(0).code, "interrupted");
  evidence.operation = ClusterState::deleting;
  EXPECT_EQ(judge(evidence).state, ClusterState::deleting);
}

TEST(OldLogs, GoOnlyIfTheNodeIsNeitherInTheFileNorUp) {
  provider::MemoryStore store;
  const auto log_of = [](const char* node) { return store_key::boot_log(NodeName(node)); };
  for (const char* node : {"head", "kept-1", "gone-1", "leaving-1", "going-1", "kept-1-old-1a2b"})
    ASSERT_OK(store.put(log_of(node), "text"));
  ASSERT_OK(store.put(store_key::events, "text"));
  const Spec spec{.login_pools = {{.name = "kept", .count = 1}}};
  const Status status{.nodes = {{.name = NodeName("leaving-1")}, {.name = NodeName("going-1-old-3c4d")}}};
  ASSERT_OK(remove_old_logs(store, spec, status));
  EXPECT_THAT(*store.list(store_key::reports),
              ElementsAre(store_key::events, log_of("going-1"), log_of("head"), log_of("kept-1"), log_of("leaving-1")));
}

}  // namespace
}  // namespace neap::deploy
