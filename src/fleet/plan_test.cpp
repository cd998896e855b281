#include "fleet/plan.h"

#include <gmock/gmock.h>

#include "fleet/setback.h"
#include "fleet/summary.h"

namespace neap::fleet {
namespace {

using provider::InstanceState;
using slurm::Transition;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

const NodeName node{"q-1"};
const GroupName group{"q/c"};
const InstanceId instance{"i-1"};
const InstanceId head{"i-head"};

// A ready head, and one compute node in the state given.
struct Scene {
  explicit Scene(std::string_view state, bool is_static = false) {
    goals = {{.group = {.name = head_group, .role = Role::head, .static_nodes = {head_node}}, .config = "h"},
             {.group = {.name = group}, .config = "c", .boot_timeout = 10min}};
    (is_static ? goals[1].group.static_nodes : goals[1].group.dynamic_nodes) = {node};
    world.now = Time(100h);
    world.ledger.bindings[head_node] = {.node = head_node, .instance = head, .config = "h", .joined = true};
    world.instances.emplace();
    slurm(state);
  }

  Scene& slurm(std::string_view state) {
    world.slurm = {{node, slurm::NodeState(state)}};
    return *this;
  }
  Scene& booting(Duration since = 1min) {
    world.ledger.bindings[node] = {.node = node, .instance = instance, .since = world.now - since, .config = "c"};
    return listed(InstanceState::running);
  }
  Scene& joined() {
    booting(5h).world.ledger.bindings[node].joined = true;
    return *this;
  }
  Scene& listed(InstanceState state) {
    (*world.instances)[instance] = {.id = instance, .group = group, .state = state, .launched = world.now - 1min};
    return *this;
  }
  Scene& agent(AgentState state) {
    world.agents[instance] = std::move(state);
    return *this;
  }

  Plan planned() const { return plan(world, assess(world, goals)); }
  Status status() const { return summarise(assess(world, goals), {}, true); }
  std::vector<Transition> transitions() const {
    std::vector<Transition> all;
    for (const auto& [change, nodes] : planned().changes) all.push_back(change.transition);
    return all;
  }
  Scene& record(const Plan& done) {
    for (const auto& setback : done.setbacks) world.ledger.setbacks[setback.node] = setback;
    for (const auto& binding : done.bindings) world.ledger.bindings[binding.node] = binding;
    for (const auto& name : done.unbound) world.ledger.bindings.erase(name);
    for (const auto& name : done.forgiven) world.ledger.setbacks.erase(name);
    return *this;
  }
  Scene& pass() { return record(planned()); }

  std::vector<Goal> goals;
  World world;
};

TEST(Plan, NodesWithoutAnInstance) {
  const struct {
    const char* state;
    bool is_static;
    std::vector<Transition> want;
  } cases[] = {
      {"IDLE+CLOUD+POWERED_DOWN", false, {}},
      {"IDLE+CLOUD+POWERED_DOWN", true, {Transition::power_up}},
      {"IDLE+CLOUD+POWERED_DOWN+MAINTENANCE+RESERVED", true, {}},
      {"IDLE+CLOUD+POWERED_DOWN+DRAIN", true, {}},
      {"DOWN+CLOUD+POWERED_DOWN", true, {}},
      {"IDLE+CLOUD+POWERED_DOWN+NOT_RESPONDING", false, {Transition::power_down}},
      {"IDLE+CLOUD+POWERING_DOWN", false, {Transition::resume}},
      {"IDLE+CLOUD+POWERING_DOWN+DRAIN", false, {}},
      {"MIXED+CLOUD+POWER_DOWN", false, {}},
      {"ALLOCATED+CLOUD", false, {Transition::down}},
      {"IDLE+CLOUD+SOMETHING_NEW", true, {}},
  };
  for (const auto& each : cases) EXPECT_EQ(Scene(each.state, each.is_static).transitions(), each.want) << each.state;
}

TEST(Plan, ADownThatNeapSetIsNeverTakenForAnOperators) {
  Scene scene("DOWN+CLOUD+NOT_RESPONDING+POWERING_UP");
  EXPECT_THAT(scene.transitions(), IsEmpty());
  scene.world.set_down_by_neap = {node};
  EXPECT_THAT(scene.transitions(), ElementsAre(Transition::power_down_force));
}

TEST(Plan, LaunchesWhenSlurmAsksAndTheHeadIsReady) {
  Scene scene("MIXED+CLOUD+POWERING_UP+NOT_RESPONDING");
  EXPECT_THAT(scene.planned().launches, ElementsAre(Launch{group, {node}}));
  scene.world.agents[head] = {.phase = Phase::booting};
  EXPECT_THAT(scene.planned().launches, IsEmpty());
}

TEST(Plan, SettlesALaunch) {
  Scene scene("MIXED+CLOUD+POWERING_UP");
  const auto settled = [&](const provider::LaunchOutcome& outcome) {
    return settle({group, {node}}, outcome, scene.world, assess(scene.world, scene.goals));
  };
  const Plan surplus = settled({.launched = {instance, InstanceId("i-2")}});
  EXPECT_EQ(surplus.bindings.at(0).instance, instance);
  EXPECT_THAT(surplus.terminations, ElementsAre(InstanceId("i-2")));
  EXPECT_EQ(settled({.refusal = Error{.code = "no_capacity"}}).setbacks.at(0).cause.code, "no_capacity");
  scene.record(surplus);
  EXPECT_EQ(settled({.launched = {instance}}), Plan{}) << "a repeated answer";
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

TEST(Plan, ASilentBootEndsWithItsLastStep) {
  Scene scene("MIXED+CLOUD+POWERING_UP");
  EXPECT_EQ(scene.booting(9min).agent({.step = "storage"}).planned(), Plan{});
  EXPECT_THAT(scene.booting(11min).planned().setbacks.at(0).cause.cause, HasSubstr("its last step was storage"));
}

TEST(Plan, AFailedBootIsHeldLongerEachTimeAndThenCleared) {
  Scene scene("", true);
  for (const Duration hold : {10s, 20s, 40s}) {
    scene.slurm("IDLE+CLOUD+POWERING_UP")
        .booting()
        .agent({.phase = Phase::failed, .failure = Error{"boot_failed", "why", "how"}});
    EXPECT_EQ(scene.planned().changes.begin()->first, (SlurmChange{Transition::down, "neap: why"}));
    scene.pass().slurm("DOWN+CLOUD+POWERING_UP").listed(InstanceState::terminated).pass();
    EXPECT_EQ(scene.status().findings.at(0).message, "why");
    EXPECT_EQ(scene.status().capacity, (Capacity{1, 0}));
    scene.world.now += hold - 1s;
    EXPECT_THAT(scene.pass().transitions(), IsEmpty());
    scene.world.now += 1s;
    EXPECT_THAT(scene.pass().transitions(), ElementsAre(Transition::power_down_force));
    EXPECT_THAT(scene.slurm("IDLE+CLOUD+POWERED_DOWN").pass().transitions(), ElementsAre(Transition::power_up));
  }
  EXPECT_EQ(scene.slurm("IDLE+CLOUD").booting().agent({.phase = Phase::ready}).pass().status().state,
            ClusterState::ready);
}

// Every base state with every set of up to three flags, with each thing that the provider can say.
TEST(Plan, NeverHarmsAWorkingNodeNorHidesAnUnusableOne) {
  const std::vector<std::string> flags{
      "",           "+POWERED_DOWN",   "+POWER_UP", "+POWERING_UP", "+POWER_DOWN",  "+POWERING_DOWN",
      "+DRAIN",     "+NOT_RESPONDING", "+FAIL",     "+COMPLETING",  "+MAINTENANCE", "+INVALID_REG",
      "+UNHEARD_OF"};
  const auto check = [](const std::string& state) {
    const slurm::NodeState parsed(state);
    using enum slurm::Flag;
    if (!parsed.has_any({powered_down, powering_up, powering_down, invalid_reg})) {
      EXPECT_THAT(Scene(state).joined().planned().terminations, IsEmpty()) << state;
    }
    if (std::ranges::count(Scene(state).transitions(), Transition::resume) > 0) {
      EXPECT_TRUE(parsed.base() == slurm::Base::idle && parsed.has(powering_down) && !parsed.has(drain)) << state;
    }
    for (const Scene& scene :
         {Scene(state), Scene(state).booting(), Scene(state).joined().listed(InstanceState::terminated)}) {
      const Status status = scene.status();
      EXPECT_EQ(status.capacity.usable == 0, !status.findings.empty()) << state;
    }
  };
  for (const std::string base : {"IDLE", "MIXED", "ALLOCATED", "DOWN", "FUTURE"}) {
    for (std::size_t a = 0; a < flags.size(); ++a) {
      for (std::size_t b = a; b < flags.size(); ++b) {
        for (std::size_t c = b; c < flags.size(); ++c)
          check(fmt::format("{}{}{}{}", base, flags[a], flags[b], flags[c]));
      }
    }
  }
}

}  // namespace
}  // namespace neap::fleet
