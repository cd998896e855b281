#include "replay/study.h"

#include <gmock/gmock.h>

#include <random>

namespace neap::replay {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

const Time monday = Time(std::chrono::sys_days(std::chrono::year(2026) / 3 / 2));
const Prices prices{.on_demand = {{"small", 1}, {"large", 3}}};

Nodeset nodeset_of(const std::string& type, int cpus, int static_nodes, int dynamic_nodes) {
  return {.name = type,
          .machine = {.instance_types = {type}},
          .static_nodes = {.prefix = type + "-st-", .count = static_nodes},
          .dynamic_nodes = {.prefix = type + "-dy-", .count = dynamic_nodes, .weight = 1000},
          .schedulable_memory_mib = 1000 * cpus,
          .shape = {.vcpus = cpus}};
}

// Nodes of 4 CPUs at a dollar an hour, which boot in 3 minutes and go after 10 idle ones.
struct Rehearsal {
  Rehearsal(int static_nodes, int dynamic_nodes) {
    scenario.spec.scheduling = {.partitions = {{.name = "q",
                                                .is_default = true,
                                                .nodesets = {nodeset_of("small", 4, static_nodes, dynamic_nodes)}}},
                                .idle_time = 10min};
  }

  Scheduling& scheduling() { return scenario.spec.scheduling; }
  Partition& queue() { return scheduling().partitions[0]; }

  Job& add(Duration at, Duration length, Demand demand, std::optional<Duration> limit = {}) {
    return trace.jobs.emplace_back(Job{.line = static_cast<int>(trace.jobs.size()) + 1,
                                       .id = std::to_string(trace.jobs.size() + 1),
                                       .submitted = monday + at,
                                       .length = length,
                                       .limit = limit,
                                       .demand = demand});
  }

  Report report() const { return report_on(trace, scenario, prices); }

  std::vector<std::int64_t> waits_in_seconds() const {
    std::vector<std::int64_t> waits;
    for (const JobOutcome& job : report().jobs) waits.push_back(job.wait / 1s);
    return waits;
  }

  Study swept(std::string_view sweep) const {
    return study_of("f", trace, scenario, parse_sweep(sweep, scenario).value(), prices);
  }

  Scenario scenario{.boot_time = 3min, .stop_time = 1min};
  Trace trace;
};

auto minutes(double count) { return testing::DoubleNear(count / 60, 1e-9); }

TEST(Replay, ANodeIsPaidForFromItsLaunchUntilItHasIdled) {
  Rehearsal cluster(0, 4);
  cluster.add(0s, 1h, {.cpus = 8});
  const Report report = cluster.report();
  EXPECT_EQ(report.all.waits, (Waits{3min, 3min, 3min, 3min}));
  EXPECT_THAT(report.all.hours.booting, minutes(6));
  EXPECT_THAT(report.all.hours.busy, minutes(120));
  EXPECT_THAT(report.all.hours.idle, minutes(20));
  EXPECT_THAT(report.all.cost.known, minutes(146));
  EXPECT_THAT(report.all.idle_cost.known, minutes(26));
  EXPECT_NEAR(*report.all.idle_share(), 26.0 / 146, 1e-9);
  EXPECT_DOUBLE_EQ(report.jobs[0].cost.known, 2);
  EXPECT_EQ(report.all.launches, 2);
  EXPECT_EQ(report.peak_nodes, 2);
  EXPECT_EQ(report.timeline.end(), 73min);
}

TEST(Replay, AJobFindsANodeBootingWarmStoppingOrOff) {
  Rehearsal cluster(0, 1);
  cluster.add(0s, 7min, {.cpus = 1});
  cluster.add(1min, 1min, {.cpus = 1});
  cluster.add(20min, 1min, {.cpus = 4});
  cluster.add(31min + 15s, 1min, {.cpus = 4});
  cluster.add(2h, 1min, {.cpus = 4});
  EXPECT_THAT(cluster.waits_in_seconds(), ElementsAre(180, 120, 0, 45 + 180, 180));
  EXPECT_EQ(cluster.report().all.launches, 3);
}

TEST(Replay, StaticNodesAreUpBeforehandAndStayToTheEnd) {
  Rehearsal cluster(2, 2);
  cluster.add(0s, 1h, {.cpus = 2});
  const Report report = cluster.report();
  EXPECT_EQ(report.all.waits->longest, 0s);
  EXPECT_THAT(report.all.hours.nodes(), minutes(120));
  EXPECT_EQ(report.all.launches, 0);
  EXPECT_DOUBLE_EQ(report.jobs[0].cost.known, 0.5);
}

TEST(Replay, JobsShareANodeAsFarAsTheFileLetsThem) {
  Rehearsal cluster(1, 0);
  for (int i = 0; i < 2; ++i) cluster.add(0s, 1min, {.cpus = 1, .memory_mib = 3000});
  EXPECT_THAT(cluster.waits_in_seconds(), ElementsAre(0, 0));
  cluster.scheduling().by_memory = true;
  EXPECT_THAT(cluster.waits_in_seconds(), ElementsAre(0, 60));
  cluster.scheduling().by_memory = false;
  cluster.queue().exclusive = true;
  EXPECT_THAT(cluster.waits_in_seconds(), ElementsAre(0, 60));
  cluster.queue().exclusive = false;
  cluster.queue().nodesets[0].shape.gpus = 1;
  for (Job& job : cluster.trace.jobs) job.demand.gpus = 1;
  EXPECT_THAT(cluster.waits_in_seconds(), ElementsAre(0, 60));
}

TEST(Replay, BackfillNeverDelaysTheFirstJobThatWaits) {
  Rehearsal cluster(2, 0);
  cluster.add(0s, 1h, {.cpus = 4}, 1h);
  cluster.add(1s, 1h, {.cpus = 8}, 1h);
  cluster.add(2s, 1min, {.cpus = 4}, 2h);
  cluster.add(3s, 1min, {.cpus = 4}, 30min);
  EXPECT_THAT(cluster.waits_in_seconds(), ElementsAre(0, 3599, 7198, 27));
  // Nothing is reserved behind a job that may run for ever.
  cluster.trace.jobs[0].limit.reset();
  EXPECT_THAT(cluster.waits_in_seconds(), ElementsAre(0, 3599, 28, 87));
}

TEST(Replay, WithoutFastStartAJobWaitsForSlurmsTimers) {
  Rehearsal cluster(0, 1);
  cluster.scheduling().fast_start = false;
  cluster.add(1s, 1min, {.cpus = 1});
  EXPECT_THAT(cluster.waits_in_seconds(), ElementsAre(209));
}

TEST(Replay, ANodeThatPowersDownOnIdleRunsOneJob) {
  Rehearsal cluster(0, 1);
  cluster.queue().powers_down_on_idle = true;
  for (int i = 0; i < 2; ++i) cluster.add(0s, 1min, {.cpus = 4});
  EXPECT_THAT(cluster.waits_in_seconds(), ElementsAre(180, 180 + 60 + 60 + 180));
  EXPECT_EQ(cluster.report().all.hours.idle, 0);
}

TEST(Replay, AWarmNodeGoesBeforeALighterOne) {
  Rehearsal cluster(0, 1);
  cluster.queue().nodesets.push_back(nodeset_of("large", 8, 0, 1));
  cluster.queue().nodesets[1].dynamic_nodes.weight = 2000;
  cluster.add(0s, 1h, {.nodes = 1, .cpus = 8});
  cluster.add(65min, 1h, {.cpus = 4});
  cluster.add(5h, 1h, {.cpus = 4});
  const auto jobs = cluster.report().jobs;
  EXPECT_THAT((std::vector{jobs[0].cost.known, jobs[1].cost.known, jobs[2].cost.known}), ElementsAre(3, 1.5, 1));
}

TEST(Replay, AJobGoesToItsOwnQueueOrTheFirstThatFitsOrIsNamed) {
  Rehearsal cluster(1, 0);
  cluster.scheduling().partitions.push_back({.name = "big", .nodesets = {nodeset_of("large", 8, 1, 0)}});
  cluster.add(0s, 1min, {.cpus = 1}).queue = "big";
  cluster.add(0s, 1min, {.cpus = 1}).queue = "old";
  cluster.add(0s, 1min, {.cpus = 8});
  cluster.add(0s, 1min, {.cpus = 8}).queue = "q";
  const Report report = cluster.report();
  EXPECT_THAT((std::vector{report.queues[0].second.jobs, report.queues[1].second.jobs, report.left_out}),
              ElementsAre(1, 2, 1));
  EXPECT_THAT(report.findings.at(0).message, HasSubstr("old"));
  EXPECT_THAT(report.findings.at(1).message, HasSubstr("job 4 needs 8 CPUs in q"));
}

TEST(Replay, AnUnknownPriceIsNotZero) {
  Rehearsal cluster(0, 1);
  cluster.queue().nodesets.push_back(nodeset_of("rare", 8, 0, 1));
  cluster.add(0s, 1h, {.cpus = 4});
  EXPECT_TRUE(cluster.report().all.cost.is_whole());
  cluster.add(0s, 1h, {.cpus = 8});
  const Study study = cluster.swept("BootTime=1");
  EXPECT_EQ(format_estimate(study.as_written.all.cost), "at least $1.22");
  EXPECT_EQ(format_estimate(study.as_written.jobs[1].cost), "unknown");
  EXPECT_THAT(study.findings.at(0).message, HasSubstr("rare"));
}

TEST(Replay, SparesAreRefilledAndTheSurplusGoes) {
  Rehearsal cluster(0, 8);
  cluster.queue().spare_nodes = 2;
  cluster.add(0s, 1h, {.cpus = 8});
  cluster.add(5min, 1h, {.cpus = 4});
  cluster.add(6min, 1h, {.cpus = 12});
  cluster.add(5h, 1min, {.cpus = 8});
  cluster.add(5h, 1min, {.cpus = 4});
  EXPECT_THAT(cluster.waits_in_seconds(), ElementsAre(0, 0, 180, 0, 180));
  const Report report = cluster.report();
  EXPECT_EQ(report.peak_nodes, 8);
  EXPECT_DOUBLE_EQ(report.timeline.means()[3h / report.timeline.step()].idle, 2);
}

TEST(Replay, JobsWaitForRoomUnderTheHourlyCap) {
  Rehearsal cluster(0, 8);
  cluster.scenario.spec.caps.per_hour = 2.5;
  for (const int cpus : {4, 4, 12, 4}) cluster.add(0s, 1h, {.cpus = cpus});
  EXPECT_THAT(cluster.waits_in_seconds(), ElementsAre(180, 180, 3780));
  EXPECT_EQ(cluster.report().peak_nodes, 2);
  EXPECT_THAT(cluster.report().findings.at(0).message, HasSubstr("cap on spend ever allows: job 3"));
}

TEST(Replay, ASpentMonthLeavesJobsRunningAndStartsNoneUntilTheNext) {
  Rehearsal cluster(1, 1);
  cluster.scenario.spec.caps.per_month = 10;
  cluster.add(0s, 20h, {.cpus = 1});
  cluster.add(11h, 1h, {.cpus = 1});
  EXPECT_THAT(cluster.waits_in_seconds(), ElementsAre(0, (30 * 24h - 11h + 3min) / 1s));
  EXPECT_THAT(cluster.report().all.hours.busy, minutes(21 * 60));
  EXPECT_LT(cluster.report().all.hours.nodes(), 22);
}

TEST(Replay, AJobThatSparesKeepFromItsNodesIsNamed) {
  Rehearsal cluster(0, 2);
  cluster.queue().spare_nodes = 2;
  cluster.scheduling().partitions.push_back({.name = "big", .nodesets = {nodeset_of("large", 8, 0, 1)}});
  cluster.scenario.spec.caps = {.per_hour = 4, .per_month = 1e6};
  cluster.add(0s, 1h, {.cpus = 8}).queue = "big";
  EXPECT_EQ(cluster.report().findings.at(0).code, "job_held_back");
}

TEST(Replay, ACapWithoutPricesIsNamed) {
  Rehearsal cluster(0, 1);
  cluster.queue().nodesets.push_back(nodeset_of("rare", 8, 0, 1));
  cluster.add(0s, 1h, {.cpus = 4});
  EXPECT_THAT(cluster.swept("PerHour=1,2").findings,
              ElementsAre(testing::Field(&Finding::message, HasSubstr("without the cap"))));
}

TEST(Sweep, TradesCostForWaitsAndOverridesTheFilesSuspendTime) {
  Rehearsal cluster(0, 1);
  cluster.queue().settings = {{"SuspendTime", "60"}};
  cluster.add(0s, 7min, {.cpus = 4});
  cluster.add(15min, 7min, {.cpus = 4});
  const Study study = cluster.swept("scaledownidletime=0, 6,-1");
  EXPECT_EQ(study.setting, "ScaledownIdletime");
  EXPECT_THAT(study.as_written.all.cost.known, minutes(22));
  const struct {
    Duration wait;
    double minutes;
  } expected[] = {{3min, 20}, {90s, 28}, {90s, 22}};
  for (std::size_t i = 0; i < std::size(expected); ++i) {
    EXPECT_EQ(study.sweep.at(i).all.waits->mean, expected[i].wait);
    EXPECT_THAT(study.sweep.at(i).all.cost.known, minutes(expected[i].minutes));
  }
}

TEST(Sweep, CountsReachQueuesThatBorrowTheNodes) {
  Rehearsal cluster(0, 2);
  cluster.scheduling().partitions.push_back({.name = "guest", .borrowed = {"small-dy-[1-2]"}});
  cluster.add(0s, 1min, {.cpus = 8}).queue = "guest";
  EXPECT_EQ(cluster.swept("q/small.MinCount=3").sweep[0].all.waits->mean, 0s);
  const Study study = cluster.swept("q.MaxCount=0,1,2");
  EXPECT_THAT((std::vector{study.sweep[0].left_out, study.sweep[1].left_out, study.sweep[2].left_out}),
              ElementsAre(1, 1, 0));
  EXPECT_THAT(study.findings.at(0).message, HasSubstr("q.MaxCount at 0 or 1"));
}

TEST(Sweep, AnErrorNamesTheCause) {
  const Rehearsal cluster(0, 1);
  for (const auto& [text, cause] : {std::pair("MaxCount", "a setting and its values"),
                                    {"Region=a", "Region cannot be swept"},
                                    {"MaxCount=1,,2", "cannot be \"\""},
                                    {"MaxCount=1.5", "cannot be \"1.5\""},
                                    {"BootTime=1e300", "cannot be \"1e300\""},
                                    {"ScaledownIdletime=5ms", "cannot be \"5ms\""},
                                    {"q.ScaledownIdletime=1", "whole cluster"},
                                    {"q/large.MinCount=1", "no q/large"}}) {
    const auto sweep = parse_sweep(text, cluster.scenario);
    ASSERT_FALSE(sweep) << text;
    EXPECT_THAT(sweep.error().cause, HasSubstr(cause));
  }
}

Rehearsal random_rehearsal(unsigned seed) {
  std::mt19937 engine(seed);
  const auto below = [&](unsigned bound) { return static_cast<int>(engine() % bound); };
  const int static_nodes = below(3);
  Rehearsal cluster(static_nodes, 4 + below(4));
  cluster.queue().nodesets.push_back(nodeset_of("large", 8, 0, below(3)));
  cluster.queue().exclusive = below(4) == 0;
  cluster.scheduling().fast_start = below(4) != 0;
  cluster.scheduling().idle_time = below(3) * 2min;
  cluster.queue().spare_nodes = below(2) * below(4);
  if (below(3) == 0) cluster.scenario.spec.caps.per_hour = 6;
  for (Duration at = 0s; cluster.trace.jobs.size() < 40; at += below(600) * 1s) {
    const Duration length = below(1200) * 1s;
    cluster.add(at, length, {.cpus = 1 + below(16)}, length * (1 + below(3)));
  }
  return cluster;
}

TEST(Replay, EveryJobRunsAndTheBooksAgree) {
  for (unsigned seed = 1; seed <= 20; ++seed) {
    SCOPED_TRACE(seed);
    const Rehearsal cluster = random_rehearsal(seed);
    const Report report = cluster.report();
    ASSERT_EQ(report.left_out, 0);
    EXPECT_LE(report.peak_nodes, cluster.scenario.spec.caps.per_hour.value_or(100));
    Dollars jobs = 0;
    double waited = 0;
    for (const JobOutcome& job : report.jobs) {
      jobs += job.cost.known;
      waited += hours_in(job.wait);
    }
    // Else some node was given more CPUs than it has.
    const Dollars busy = report.all.cost.known - report.all.idle_cost.known;
    EXPECT_LE(jobs, busy + 1e-9);
    if (cluster.scenario.spec.scheduling.partitions[0].exclusive) {
      EXPECT_NEAR(jobs, busy, 1e-9);
    }

    Levels drawn;
    Duration left = report.timeline.end();
    for (const Levels& mean : report.timeline.means()) {
      drawn.add(mean, hours_in(std::min(left, report.timeline.step())));
      left -= report.timeline.step();
    }
    EXPECT_NEAR(drawn.nodes(), report.all.hours.nodes(), 1e-9);
    EXPECT_NEAR(drawn.busy, report.all.hours.busy, 1e-9);
    EXPECT_NEAR(drawn.waiting_jobs, waited, 1e-9);
    EXPECT_THAT(report.all.hours.booting, minutes(3 * report.all.launches));
  }
}

}  // namespace
}  // namespace neap::replay
