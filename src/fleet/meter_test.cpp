#include "fleet/meter.h"

#include <gmock/gmock.h>

#include "fleet/caps.h"
#include "fleet/classify.h"

namespace neap::fleet {
namespace {

using testing::DoubleNear;

const NodeName first_node{"n-1"};
const Time new_year = std::chrono::sys_days(std::chrono::year(2030) / 1 / 1);

// One busy node, which may be of a type at $60 an hour or of one at $120.
struct Metered : testing::Test {
  Metered() {
    desired.spec.scheduling.partitions = {
        {.name = "q",
         .nodesets = {
             {.name = "c", .machine = {.instance_types = {"a", "b"}}, .dynamic_nodes = {.prefix = "n-", .count = 4}}}}};
    follow();
    const Goal& goal = agenda.goals[1];
    world.now = new_year - 1min;
    world.ledger.bindings[first_node] = {
        .node = first_node, .instance = InstanceId("i"), .machine = goal.machine, .group = goal.group.name};
    world.slurm.emplace()[first_node] = {slurm::NodeState("MIXED+CLOUD")};
    world.instances.emplace()[InstanceId("i")] = {.type = "a"};
    meter.read(world);
  }
  void follow() {
    agenda = agenda_for(desired, {}, 0, "", "");
    meter.follow(desired, {.on_demand = {{"a", 60}, {"b", 120}}});
  }
  const Spend& after(Duration duration) {
    world.now += duration;
    meter.read(world);
    return meter.spend();
  }
  static slurm::Job job(int id, const std::string& user, int cpus) {
    return {
        .id = slurm::JobId(std::to_string(id)), .state = "RUNNING", .nodes = {first_node}, .user = user, .cpus = cpus};
  }

  Desired desired;
  Agenda agenda;
  World world;
  Meter meter;
};

TEST_F(Metered, JobsShareANodeByTheirCpus) {
  after(4min);
  meter.share_out({job(1, "ada", 3), job(2, "bob", 1)});
  EXPECT_THAT(meter.spend().users.at("ada").known, DoubleNear(3, 1e-9));
  EXPECT_THAT(meter.spend().users.at("bob").known, DoubleNear(1, 1e-9));
}

TEST_F(Metered, AMonthStartsAtMidnightAndAClockThatGoesBackTakesNothingOff) {
  EXPECT_THAT(after(3min).month.known, DoubleNear(2, 1e-9));
  EXPECT_THAT(after(-1min).total.compute.known, DoubleNear(3, 1e-9));
  EXPECT_THAT(after(1min).month.known, DoubleNear(3, 1e-9));
}

TEST_F(Metered, ANodeOfAnEarlierSpecKeepsThePriceOfItsLaunch) {
  desired.spec.scheduling.partitions.clear();
  follow();
  EXPECT_FALSE(after(0s).node_rate.is_whole());
  world.ledger.bindings[first_node].hour = Cost{.compute = {.known = 7}};
  EXPECT_EQ(after(0s).node_rate, Estimate{.known = 7});
}

TEST_F(Metered, EndedJobsAreKeptOnlyIfTheyAreAmongTheDearest) {
  for (int id = 1; id <= 300; ++id) {
    after(id == 7 ? 1min : 1s);
    meter.share_out({job(id, "ada", 1)});
  }
  EXPECT_LE(meter.spend().jobs.size(), 51U);
  EXPECT_EQ(meter.spend().jobs.front().job, "7");
  EXPECT_THAT(meter.spend().users.at("ada").known, DoubleNear(meter.spend().queues.at("q").known, 1e-9));
}

TEST_F(Metered, TheRoomUnderACapGoesFirstToANodeThatAJobNames) {
  desired.spec.caps.per_hour = 200;
  follow();
  for (const auto* name : {"n-2", "n-3", "n-4"})
    (*world.slurm)[NodeName(name)] = {slurm::NodeState("IDLE+CLOUD+POWERED_DOWN")};
  meter.share_out({{.state = "PENDING", .required_nodes = {NodeName("n-3")}}});
  after(1s);
  std::vector<std::string> capped;
  for (const auto& [node, condition] : assess(world, agenda)) {
    if (condition == Condition::barred && *node.cap == hourly_cap()) capped.push_back(node.name.text());
  }
  EXPECT_THAT(capped, testing::ElementsAre("n-2", "n-4"));
}

}  // namespace
}  // namespace neap::fleet
