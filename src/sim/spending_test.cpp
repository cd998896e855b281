#include <gmock/gmock.h>

#include "fleet/caps.h"
#include "fleet/explain.h"
#include "fleet/spares.h"
#include "sim/capped_month.h"
#include "sim/cluster_model.h"

namespace neap::sim {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;

// A node costs $1 an hour on demand, and $0.25 as a Spot instance.
struct Priced : testing::Test {
  Spec spec{.provider = ProviderKind::aws,
            .head = {.instance_types = {"head"}},
            .scheduling = {.partitions = {{.name = "q",
                                           .nodesets = {{.name = "c",
                                                         .machine = {.instance_types = {"t"}},
                                                         .dynamic_nodes = {.prefix = "n-", .count = 5}}}}},
                           .idle_time = 2min}};
  ClusterModel cluster{1, PlantedBug::none};

  void start() {
    cluster.create(spec);
    cluster.prices = {.on_demand = {{"t", 1}, {"head", 0.5}}, .spot = {{"t", 0.25}}};
    wait(10s);
  }
  void wait(Duration duration) {
    for (const Time end = cluster.time() + duration; cluster.time() < end;) cluster.step(5s);
    ASSERT_EQ(cluster.violation, "");
  }
  int nodes() const { return static_cast<int>(cluster.cloud.instances.size()) - 1; }
  bool runs(int job) const { return cluster.slurm.jobs.at(job).state == ModelJob::State::running; }
  const Spend& spend() const { return *cluster.status.spend; }
  std::string why(int job) const {
    const auto jobs = cluster.slurm.job_reports(cluster.time());
    const auto found = std::ranges::find(jobs, slurm::JobId(std::to_string(job)), &slurm::Job::id);
    return fleet::explain(*found, {cluster.desired.spec, cluster.status, {}, cluster.prices}).front().code;
  }
};

TEST_F(Priced, SpendIsSplitBetweenJobsAndIdleTime) {
  start();
  cluster.slurm.submit("q", 2, 6min);
  wait(3min);
  EXPECT_EQ(spend().rate.total().known, 2.5);
  wait(9min);
  ASSERT_EQ(nodes(), 0);
  ASSERT_EQ(spend().jobs.size(), 1U);
  EXPECT_THAT(spend().jobs[0].cost.known, DoubleNear(0.2, 0.01));
  EXPECT_THAT(spend().queues.at("q").known, DoubleNear(spend().jobs[0].cost.known + spend().idle.known, 1e-9));
  EXPECT_THAT(*idle_share(spend()), DoubleNear(0.3, 0.05));
  EXPECT_THAT(spend().total.total().known - spend().month.known,
              DoubleNear(0.5 * hours_in(spend().until - spend().since), 1e-9));
}

TEST_F(Priced, ANodeWithoutAPriceIsUnknownAndUnderACapIsNotLaunched) {
  spec.scheduling.partitions[0].nodesets[0].machine.instance_types = {"other"};
  start();
  cluster.slurm.submit("q", 1, 1h);
  wait(1min);
  EXPECT_THAT(spend().queues.at("q").unpriced, ElementsAre("other"));
  EXPECT_EQ(idle_share(spend()), std::nullopt);
  cluster.desired.spec.caps.per_hour = 100;
  wait(10s);
  const int second = cluster.slurm.submit("q", 1, 1h);
  wait(1min);
  EXPECT_EQ(nodes(), 1);
  EXPECT_EQ(why(second), "unknown_price");
}

TEST_F(Priced, JobsBeyondTheHourlyCapWaitWithoutBeingRequeued) {
  spec.caps.per_hour = 2;
  start();
  const int large = cluster.slurm.submit("q", 3, 1h);
  const int fits = cluster.slurm.submit("q", 2, 1h);
  wait(2min);
  EXPECT_TRUE(runs(fits));
  EXPECT_EQ(cluster.slurm.jobs.at(large).restarts, 0);
  EXPECT_EQ(why(large), "hourly_cap");
  EXPECT_EQ(cluster.status.state, ClusterState::ready);

  cluster.desired.spec.caps.per_hour = 1;
  wait(1min);
  EXPECT_TRUE(runs(fits));
  cluster.desired.spec.caps.per_hour = 5;
  wait(2min);
  EXPECT_TRUE(runs(large));
}

TEST_F(Priced, WhatACapNeverAllowsIsToldWithItsFigures) {
  Partition dear = spec.scheduling.partitions[0];
  dear.name = "dear";
  dear.nodesets[0].machine.instance_types = {"large"};
  spec.scheduling.partitions[0].spare_nodes = 1;
  spec.scheduling.partitions.push_back(dear);
  const Prices prices{.on_demand = {{"t", 1}, {"large", 2}}};
  const auto cause = [&](int queue, int nodes) {
    return fleet::never_under_the_caps(prices, spec, spec.scheduling.partitions[queue], nodes).value_or(Error{}).cause;
  };
  EXPECT_EQ(cause(1, 5), "");
  spec.caps.per_hour = 2.5;
  EXPECT_EQ(cause(0, 2), "");
  EXPECT_EQ(cause(0, 3),
            "3 nodes of q and any static nodes cost at least $3.00 an hour, and Neap.SpendCap.PerHour is $2.50");
  EXPECT_THAT(cause(1, 1), testing::HasSubstr("$2.00 an hour, other queues' spare nodes $1.00, and"));
  spec.caps = {.per_month = 0.5};
  EXPECT_THAT(cause(0, 1), testing::EndsWith("PerMonth is $0.50"));
}

TEST_F(Priced, ASpentMonthLetsJobsEndAndStartsNoMore) {
  spec.caps.per_month = 1.2;
  start();
  const int first = cluster.slurm.submit("q", 1, 80min);
  const int second = cluster.slurm.submit("q", 1, 1h);
  wait(1min);
  cluster.crash_controller(75min);
  cluster.step(75min);
  wait(1min);
  EXPECT_TRUE(runs(first));
  EXPECT_EQ(why(second), "monthly_cap");
  wait(6min);
  EXPECT_FALSE(cluster.slurm.jobs.contains(first));
  EXPECT_EQ(cluster.cloud.started, 2);
  EXPECT_EQ(nodes(), 0);
}

TEST_F(Priced, AFallbackKeepsTheJobAndCountsAtItsOwnPrice) {
  spec.scheduling.partitions[0].nodesets[0].machine.aws.spot = true;
  spec.fallback_queues = {"q"};
  spec.caps.per_hour = 2.5;
  cluster.cloud.has_spot = false;
  start();
  const int first = cluster.slurm.submit("q", 2, 1h);
  wait(2min);
  EXPECT_TRUE(runs(first));
  EXPECT_EQ(cluster.slurm.jobs.at(first).restarts, 0);
  EXPECT_EQ(spend().node_rate.known, 2);

  const int second = cluster.slurm.submit("q", 1, 1h);
  wait(30s);
  EXPECT_EQ(nodes(), 2);
  cluster.cloud.has_spot = true;
  wait(5min);
  EXPECT_TRUE(runs(second));
  EXPECT_EQ(spend().node_rate.known, 2.25);
}

TEST_F(Priced, SparesAreRefilledAndOnlyTheSurplusIsReleased) {
  spec.scheduling.partitions[0].spare_nodes = 2;
  start();
  wait(5min);
  EXPECT_EQ(nodes(), 2);
  const int job = cluster.slurm.submit("q", 2, 2min);
  wait(10s);
  EXPECT_TRUE(runs(job));
  wait(1min);
  EXPECT_EQ(nodes(), 4);
  wait(6min);
  EXPECT_EQ(nodes(), 2);
  EXPECT_EQ(cluster.cloud.started, 1 + 4);
}

TEST_F(Priced, SparesHaveTheIdleTimeThatSlurmWould) {
  const auto idle_time = [&] { return fleet::reserves_of(spec).begin()->second.idle_time; };
  spec.scheduling.partitions[0].spare_nodes = 1;
  EXPECT_EQ(idle_time(), 2min);
  spec.scheduling.settings = {{{"suspendtime", "30"}}};
  EXPECT_EQ(idle_time(), 30s);
  spec.scheduling.included.content = "SuspendTime=40 # short\nPartitionName=other SuspendTime=9\n";
  EXPECT_EQ(idle_time(), 40s);
  spec.scheduling.partitions[0].settings = {{"SuspendTime", "INFINITE"}};
  EXPECT_EQ(idle_time(), std::nullopt);
}

// tests/e2e/test_simulation.py runs whole months.
TEST(CappedDays, NeverLaunchPastACap) {
  for (std::uint64_t seed = 1; seed <= 6; ++seed) EXPECT_EQ(history_of_a_capped_month(seed, 2).violation, "") << seed;
}

}  // namespace
}  // namespace neap::sim
