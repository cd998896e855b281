#include "fleet/plan.h"

#include <gmock/gmock.h>

#include "fleet/launches.h"
#include "fleet/remedies.h"
#include "fleet/setback.h"
#include "fleet/summary.h"

namespace neap::fleet {
namespace {

using provider::InstanceState;
using slurm::JobId;
using slurm::Transition;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;

const NodeName node{"q-1"};
const GroupName group{"q/c"};
const InstanceId instance{"i-q-1"};
const InstanceId head{"i-head"};
const Error script_failure{"boot_failed", "why", "how"};

// A ready head, and compute nodes that are all in the state given.
struct Scene {
  explicit Scene(std::string_view state, bool is_static = false, int count = 1) {
    Nodeset nodeset{.name = "c"};
    (is_static ? nodeset.static_nodes : nodeset.dynamic_nodes) = {.prefix = "q-", .count = count};
    desired.spec.scheduling = {.partitions = {{.name = "q", .nodesets = {nodeset}}}, .boot_timeout = 10min};
    heed();
    world.now = Time(100h);
    world.ledger.bindings[head_node] = {
        .node = head_node, .instance = head, .joined = true, .machine = agenda.goals[0].machine, .role = Role::head};
    world.agents[head] = {.phase = Phase::ready, .config = agenda.goals[0].config, .layout = agenda.layout};
    world.instances.emplace();
    world.jobs.emplace();
    slurm(state);
  }

  void heed() { agenda = agenda_for(desired, {}, 0, "", ""); }
  std::vector<NodeName> names() const {
    return agenda.goals[1].group.static_nodes.empty() ? agenda.goals[1].group.dynamic_nodes
                                                      : agenda.goals[1].group.static_nodes;
  }

  Scene& slurm(std::string_view state, const std::string& reason = "") {
    world.slurm.emplace();
    for (const auto& name : names()) (*world.slurm)[name] = {slurm::NodeState(state), reason};
    return *this;
  }
  Scene& booting(Duration since = 1min) {
    for (const auto& name : names()) {
      world.ledger.bindings[name] = {.node = name,
                                     .instance = InstanceId("i-" + name.text()),
                                     .since = world.now - since,
                                     .machine = agenda.goals[1].machine,
                                     .group = group};
    }
    return listed(InstanceState::running);
  }
  Scene& joined() {
    booting(5h).agent({.phase = Phase::ready, .config = agenda.goals[1].config});
    for (auto& [name, binding] : world.ledger.bindings) binding.joined = true;
    return *this;
  }
  Scene& listed(InstanceState state) {
    for (const auto& name : names()) {
      const InstanceId id("i-" + name.text());
      (*world.instances)[id] = {.id = id, .group = group, .state = state, .launched = world.now - 1min};
    }
    return *this;
  }
  Scene& agent(const AgentState& state, Duration silence = 0s) {
    for (const auto& name : names()) {
      world.agents[InstanceId("i-" + name.text())] = state;
      world.silences[InstanceId("i-" + name.text())] = silence;
    }
    return *this;
  }
  Scene& job(const std::string& id, const std::string& state, std::vector<NodeName> nodes, int restarts = 0) {
    std::erase_if(*world.jobs, [&](const slurm::Job& each) { return each.id.text() == id; });
    world.jobs->push_back(
        {.id = JobId(id), .state = state, .restarts = restarts, .can_be_requeued = true, .nodes = std::move(nodes)});
    return *this;
  }
  Scene& ailing(const std::string& code) {
    for (auto& [id, each] : *world.instances) each.ailment = Error{code, "it is unwell", "nothing"};
    return *this;
  }
  Scene& later(Duration by) {
    world.now += by;
    return *this;
  }

  Plan planned() const { return plan(world, assess(world, agenda)); }
  Plan settled(const provider::LaunchOutcome& outcome) const {
    return settle({group, names()}, {.machine = agenda.goals[1].machine}, outcome, world, assess(world, agenda));
  }
  Status status() const { return summarise(world, assess(world, agenda), {}, std::nullopt); }
  std::vector<Transition> transitions() const {
    std::vector<Transition> all;
    for (const auto& [change, nodes] : planned().changes) all.push_back(change.transition);
    return all;
  }

  Result<> save(const auto& /*record*/) const { return {}; }
  Result<> drop(const auto& /*record*/) const { return {}; }
  Scene& record(const Plan& done) {
    EXPECT_TRUE(apply(done.records, world.ledger, *this));
    return *this;
  }
  Scene& pass() {
    const Plan done = planned();
    world.spells = spells_after(assess(world, agenda));
    return record(done);
  }

  Desired desired;
  Agenda agenda;
  World world;
};

TEST(Plan, NodesWithoutAnInstance) {
  const struct {
    const char* state;
    const char* reason;
    bool is_static;
    std::vector<Transition> want;
  } cases[] = {
      {"IDLE+CLOUD+POWERED_DOWN", "", false, {}},
      {"IDLE+CLOUD+POWERED_DOWN", "", true, {Transition::power_up}},
      {"IDLE+CLOUD+POWERED_DOWN+MAINTENANCE+RESERVED", "", true, {}},
      {"IDLE+CLOUD+POWERED_DOWN+DRAIN", "bad disk", true, {}},
      {"DOWN+CLOUD+POWERED_DOWN+NOT_RESPONDING", "bad disk", true, {}},
      {"DOWN+CLOUD+POWERED_DOWN+NOT_RESPONDING", "ResumeTimeout reached", true, {Transition::power_down_force}},
      {"DOWN+CLOUD+NOT_RESPONDING+POWERING_UP", "neap: a cause that is over", false, {Transition::power_down_force}},
      {"IDLE+CLOUD+POWERED_DOWN+NOT_RESPONDING", "", false, {Transition::power_down}},
      {"ALLOCATED+CLOUD+NOT_RESPONDING+POWERING_UP", "", false, {}},
      {"IDLE+CLOUD+POWERING_DOWN", "", false, {Transition::resume}},
      {"IDLE+CLOUD+POWERING_DOWN+DRAIN", "bad disk", false, {}},
      {"MIXED+CLOUD+POWER_DOWN", "", false, {}},
      {"ALLOCATED+CLOUD", "", false, {Transition::cut_off}},
      {"IDLE+CLOUD+SOMETHING_NEW", "", true, {}},
  };
  for (const auto& each : cases)
    EXPECT_EQ(Scene("", each.is_static).slurm(each.state, each.reason).transitions(), each.want) << each.state;
}

TEST(Plan, CuresAllLatchedNodesWithOneCommand) {
  const Plan plan = Scene("IDLE+CLOUD+POWERED_DOWN+NOT_RESPONDING", false, 250).planned();
  ASSERT_THAT(plan.changes, SizeIs(1));
  EXPECT_THAT(plan.changes.begin()->second, SizeIs(250));
}

TEST(Plan, LaunchesWhenSlurmAsksAndTheHeadIsReady) {
  Scene scene("MIXED+CLOUD+POWERING_UP+NOT_RESPONDING");
  EXPECT_THAT(scene.planned().launches, ElementsAre(Launch{group, {node}, 1}));
  scene.world.agents[head] = {.phase = Phase::booting};
  EXPECT_THAT(scene.planned().launches, IsEmpty());
}

TEST(Plan, SettlesALaunchOnce) {
  Scene scene("MIXED+CLOUD+POWERING_UP");
  const Plan surplus = scene.settled({.launched = {instance, InstanceId("i-2")}});
  EXPECT_EQ(surplus.records.bindings.at(0).instance, instance);
  EXPECT_THAT(surplus.terminations, ElementsAre(InstanceId("i-2")));
  const Plan repeated = scene.record(surplus).settled({.launched = {instance}});
  EXPECT_TRUE(repeated.records.bindings.empty() && repeated.terminations.empty());
}

TEST(Plan, AShortageServesWholeJobsOrSingleNodesAsTheFileSays) {
  const struct {
    Scaling scaling;
    int least;
    std::size_t bound;
  } cases[] = {{Scaling::all_or_nothing, 2, 2}, {Scaling::greedy_all_or_nothing, 0, 2}, {Scaling::best_effort, 0, 3}};
  for (const auto& each : cases) {
    Scene scene("ALLOCATED+CLOUD+POWERING_UP", false, 6);
    scene.desired.spec.scaling = each.scaling;
    scene.heed();
    const auto names = scene.names();
    scene.job("9", "CONFIGURING", {names.begin(), names.begin() + 4})
        .job("10", "CONFIGURING", {names.begin() + 4, names.end()});
    EXPECT_EQ(scene.planned().launches.at(0).least, each.least);
    const Plan plan =
        scene.settled({{InstanceId("a"), InstanceId("b"), InstanceId("c")}, Error{"no_capacity", "none left"}});
    EXPECT_THAT(plan.records.bindings, SizeIs(each.bound));
    EXPECT_THAT(plan.terminations, SizeIs(3 - each.bound));
    EXPECT_EQ(plan.records.outages.at(0).closures, 1);
  }
}

TEST(Plan, AnUnclaimedInstanceGoesUnlessItsLaunchIsUnsettled) {
  Scene scene("IDLE+CLOUD+POWERED_DOWN");
  EXPECT_THAT(scene.listed(InstanceState::running).planned().terminations, ElementsAre(instance));
  scene.world.ledger.launches[group] = {group, 1, "token"};
  EXPECT_THAT(scene.planned().terminations, IsEmpty());
  EXPECT_THAT(scene.planned().launches, ElementsAre(Launch{group, {}}));
}

TEST(Plan, ANodeIsReusedOnlyOnceItsInstanceIsKnownToBeGone) {
  Scene scene("IDLE+CLOUD+POWERING_DOWN");
  EXPECT_THAT(scene.joined().planned().terminations, ElementsAre(instance));
  scene.pass().world.instances->clear();
  EXPECT_THAT(scene.pass().pass().transitions(), IsEmpty());
  EXPECT_EQ(scene.later(11min).status().findings.at(0).code, "not_terminated");
  EXPECT_THAT(scene.listed(InstanceState::terminated).pass().transitions(), ElementsAre(Transition::resume));
}

TEST(Plan, UnknownIsNotAbsent) {
  Scene scene("ALLOCATED+CLOUD");
  scene.joined().world.instances->clear();
  EXPECT_EQ(scene.planned(), Plan{});
  scene.world.instances.reset();
  EXPECT_EQ(scene.planned(), Plan{});
  scene.world.slurm.reset();
  EXPECT_EQ(scene.planned(), Plan{});
}

TEST(Plan, ABusyNodeIsGivenUpOnlyWhenBothItsDaemonsAreSilentAndNotAllAtOnce) {
  Scene scene("ALLOCATED+CLOUD+NOT_RESPONDING", false, 50);
  EXPECT_THAT(scene.joined().later(1h).pass().later(1h).planned().terminations, IsEmpty());
  scene.agent({.phase = Phase::ready, .config = scene.agenda.goals[1].config}, 1h).slurm("ALLOCATED+CLOUD");
  EXPECT_THAT(scene.transitions(), ElementsAre(Transition::drain));
  EXPECT_THAT(scene.slurm("ALLOCATED+CLOUD+DRAIN", "neap: silent").planned().terminations, IsEmpty());
  EXPECT_THAT(scene.slurm("ALLOCATED+CLOUD+NOT_RESPONDING").planned().records.setbacks, SizeIs(5));
  EXPECT_THAT(scene.pass().later(59s).planned().records.setbacks, IsEmpty());
  EXPECT_THAT(scene.later(1s).planned().records.setbacks, SizeIs(5));
}

TEST(Plan, ANodeHasTimeToAnswerBeforeItIsCalledUnresponsive) {
  Scene scene("IDLE+CLOUD+NOT_RESPONDING");
  EXPECT_THAT(scene.joined().status().findings, IsEmpty());
  EXPECT_THAT(scene.pass().later(2s).status().findings, IsEmpty());
  EXPECT_THAT(scene.later(1s).status().findings, ElementsAre(testing::Field(&Finding::code, "unresponsive")));
}

TEST(Plan, AStaticNodeThatHasTimeToAnswerIsAwaitedAndDegradesNothing) {
  for (const auto* state : {"IDLE+CLOUD+NOT_RESPONDING", "UNKNOWN+CLOUD"}) {
    Scene scene(state, true);
    const Status early = scene.joined().pass().later(2s).status();
    EXPECT_EQ(early.state, ClusterState::ready) << state;
    EXPECT_FALSE(early.settled) << state;
    const Status late = scene.later(1s).status();
    EXPECT_EQ(late.state, ClusterState::degraded) << state;
    EXPECT_TRUE(late.settled) << state;
    EXPECT_THAT(late.findings, ElementsAre(testing::Field(&Finding::code, "unresponsive"))) << state;
  }
}

TEST(Plan, AnAilingNodeFinishesItsJobAndFewGoAtOnce) {
  Scene scene("ALLOCATED+CLOUD", false, 50);
  EXPECT_THAT(scene.joined().ailing("node_impaired").transitions(), ElementsAre(Transition::drain));
  EXPECT_THAT(scene.slurm("ALLOCATED+CLOUD+DRAIN", "neap: it is unwell").planned().terminations, IsEmpty());
  EXPECT_EQ(scene.status().findings.at(0).code, "node_impaired");
  EXPECT_THAT(scene.slurm("IDLE+CLOUD+DRAIN", "neap: it is unwell").planned().records.setbacks, SizeIs(5));
  EXPECT_THAT(scene.pass().later(59s).planned().records.setbacks, IsEmpty());
}

TEST(Plan, ANodeThatRecoversOrSpeaksIsNotAiling) {
  Scene scene("ALLOCATED+CLOUD");
  EXPECT_EQ(scene.joined().ailing("node_unreachable").planned(), Plan{});
  scene.listed(InstanceState::running).slurm("ALLOCATED+CLOUD+DRAIN", "neap: it is unwell");
  EXPECT_THAT(scene.transitions(), ElementsAre(Transition::resume));
  EXPECT_THAT(scene.planned().terminations, IsEmpty());
}

TEST(Plan, AClosedGroupLaunchesNothingDrainsAndDegradesNothing) {
  Scene scene("IDLE+CLOUD+POWERED_DOWN", true);
  scene.world.closures[group] = {"block_inactive", "not yet", "wait"};
  EXPECT_EQ(scene.planned().changes.begin()->first, (SlurmChange{Transition::down, "neap: not yet"}));
  EXPECT_THAT(scene.planned().launches, IsEmpty());
  EXPECT_EQ(scene.slurm("DOWN+CLOUD+POWERED_DOWN", "neap: not yet").status().state, ClusterState::ready);
  EXPECT_EQ(scene.status().findings.at(0).severity, Severity::warning);
  EXPECT_THAT(scene.slurm("ALLOCATED+CLOUD").joined().transitions(), ElementsAre(Transition::drain));
  EXPECT_THAT(scene.planned().terminations, IsEmpty());
}

TEST(Plan, ANodeStuckCompletingIsReplaced) {
  Scene scene("IDLE+CLOUD+COMPLETING");
  EXPECT_THAT(scene.joined().pass().later(10min).planned().terminations, IsEmpty());
  EXPECT_EQ(scene.later(1s).planned().records.setbacks.at(0).cause.code, "node_stuck");
}

TEST(Plan, OnlyAJobThatLostItsNodeIsSparedTheDelay) {
  Scene scene("ALLOCATED+CLOUD");
  scene.joined().listed(InstanceState::terminated).job("1", "RUNNING", {node}).job("2", "PENDING", {}, 1).pass();
  EXPECT_THAT(scene.job("1", "COMPLETING", {node}, 1).pass().later(5s).planned().job_changes, IsEmpty());
  EXPECT_THAT(scene.job("1", "PENDING", {}, 1).pass().later(1s).planned().job_changes.at(slurm::JobChange::start_now),
              ElementsAre(JobId("1")));
  EXPECT_THAT(scene.job("1", "RUNNING", {}, 1).pass().world.ledger.requeues, IsEmpty());
}

TEST(Plan, OnlyAHoldThatALostNodeCausedIsReleased) {
  const auto released = [](bool node_is_lost, const std::string& reason) {
    Scene scene("ALLOCATED+CLOUD");
    scene.joined().listed(node_is_lost ? InstanceState::terminated : InstanceState::running);
    scene.job("1", "RUNNING", {node}).pass().job("1", "PENDING", {}, 1).pass().later(1s);
    for (slurm::Job& job : *scene.world.jobs) {
      job.reason = reason;
      job.label = "1_3";
    }
    return scene.planned().job_changes[slurm::JobChange::release];
  };
  EXPECT_THAT(released(true, "launch failed requeued held"), ElementsAre(JobId("1_3")));
  EXPECT_THAT(released(true, "JobHeldUser"), IsEmpty());
  EXPECT_THAT(released(false, "launch failed requeued held"), IsEmpty());
}

TEST(Plan, ASilentBootEndsWithItsLastStepOrItsConsole) {
  Scene scene("MIXED+CLOUD+POWERING_UP");
  EXPECT_EQ(scene.booting(9min).planned(), Plan{});
  scene.booting(11min).world.consoles[instance] = "one\nno route to host\n";
  EXPECT_THAT(scene.planned().records.setbacks.at(0).cause.cause, HasSubstr("no route to host"));
  EXPECT_THAT(scene.status().findings.at(0).message, HasSubstr("no route to host"));
  EXPECT_THAT(scene.agent({.step = "storage"}).planned().records.setbacks.at(0).cause.cause,
              HasSubstr("its last step was storage"));
}

TEST(Plan, AFailedBootIsHeldLongerEachTimeAndThenCleared) {
  Scene scene("", true);
  for (const Duration hold : {10s, 20s, 40s}) {
    scene.slurm("IDLE+CLOUD+POWERING_UP").booting(0s).agent({.phase = Phase::failed, .failure = script_failure});
    EXPECT_EQ(scene.planned().changes.begin()->first, (SlurmChange{Transition::down, "neap: why"}));
    scene.pass().slurm("DOWN+CLOUD+POWERING_UP", "neap: why").listed(InstanceState::terminated).pass();
    EXPECT_EQ(scene.status().findings.at(0).message, "why");
    EXPECT_EQ(scene.status().capacity, (Capacity{1, 0}));
    EXPECT_THAT(scene.later(hold - 1s).pass().transitions(), IsEmpty());
    EXPECT_THAT(scene.later(1s).pass().transitions(), ElementsAre(Transition::power_down_force));
    EXPECT_THAT(scene.slurm("IDLE+CLOUD+POWERED_DOWN").pass().transitions(), ElementsAre(Transition::power_up));
  }
  scene.slurm("IDLE+CLOUD").booting(0s).agent({.phase = Phase::ready, .config = scene.agenda.goals[1].config}).pass();
  EXPECT_EQ(scene.status().state, ClusterState::ready);
  EXPECT_TRUE(scene.world.ledger.setbacks.empty() && scene.world.ledger.outages.empty());
}

TEST(Plan, ANodeJoinsOnlyWhenItsAgentHasDoneWithSlurmd) {
  Scene scene("ALLOCATED+CLOUD");
  EXPECT_FALSE(scene.booting().agent({.step = "slurmd"}).pass().world.ledger.bindings.at(node).joined);
  scene.agent({.phase = Phase::ready, .config = scene.agenda.goals[1].config});
  EXPECT_TRUE(scene.pass().world.ledger.bindings.at(node).joined);
}

TEST(Plan, ANodeThatIsToGoAfterItsFirstJobLetsThatJobStart) {
  for (const auto& [state, reason] : {std::pair("ALLOCATED+CLOUD+POWER_DOWN", ""),
                                      {"ALLOCATED+CLOUD+DRAIN", "bad disk"},
                                      {"MIXED+CLOUD+DRAIN+POWER_DOWN", ""}}) {
    Scene scene("");
    scene.slurm(state, reason).booting().agent({.step = "slurmd"});
    EXPECT_FALSE(scene.pass().world.ledger.bindings.at(node).joined) << state;
    scene.agent({.phase = Phase::ready, .config = scene.agenda.goals[1].config});
    EXPECT_TRUE(scene.pass().world.ledger.bindings.at(node).joined) << state;
  }
}

TEST(Plan, AFreedNodeThatSlurmPowersDownIsNotResumedBeforeItsNewDefinition) {
  Scene scene("IDLE+CLOUD+POWERING_DOWN");
  scene.world.ledger.layout.freed = {node};
  scene.world.agents[head].layout = "the one before";
  EXPECT_THAT(scene.transitions(), IsEmpty());
  scene.world.agents[head].layout = scene.agenda.layout;
  EXPECT_THAT(scene.transitions(), ElementsAre(Transition::resume));
}

TEST(Plan, AReclaimIsNoFailedBoot) {
  Scene scene("MIXED+CLOUD+POWERING_UP");
  scene.booting().listed(InstanceState::terminated).world.instances->at(instance).reclaimed = true;
  const Records records = scene.planned().records;
  EXPECT_TRUE(records.outages.empty() && records.setbacks.at(0).failed_boots == 0);
}

TEST(Plan, AnAgentOfTheFirstReleaseIsDrainedWhateverTheStrategy) {
  Scene scene("ALLOCATED+CLOUD");
  scene.desired.spec.update_strategy = UpdateStrategy::terminate;
  scene.heed();
  scene.joined().world.ledger.bindings[node].machine.clear();
  EXPECT_THAT(scene.transitions(), ElementsAre(Transition::drain));
  EXPECT_THAT(scene.planned().terminations, IsEmpty());
}

TEST(Plan, ALoginNodeGoesWhenItsGraceIsOver) {
  Scene scene("IDLE+CLOUD+POWERED_DOWN");
  const NodeName login("login-1");
  scene.world.ledger.bindings[login] = {
      .node = login, .instance = InstanceId("i-l"), .joined = true, .machine = "m", .role = Role::login, .grace = 3min};
  EXPECT_THAT(scene.pass().later(3min - 1s).planned().terminations, IsEmpty());
  EXPECT_TRUE(scene.status().settled);
  EXPECT_THAT(scene.later(1s).planned().terminations, ElementsAre(InstanceId("i-l")));
}

}  // namespace
}  // namespace neap::fleet
