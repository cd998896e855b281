#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>

#include "cli/watch/frame.h"
#include "cli/watch/node_map.h"

namespace neap::cli::watch {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::HasSubstr;

Scene scene_with(int nodesets, int nodes_each) {
  Scene scene{.cluster = {.name = ClusterName("lab"), .status = {.state = ClusterState::ready}}};
  for (int i = 0; i < nodesets; ++i) {
    Nodeset nodeset{.name = "c"};
    nodeset.dynamic_nodes = {.prefix = fmt::format("q{}-", i), .first = 1, .count = nodes_each};
    scene.spec.scheduling.partitions.push_back({.name = fmt::format("q{}", i), .nodesets = {nodeset}});
  }
  scene.cluster.status.nodes.push_back({.name = head_node, .condition = "ready"});
  return scene;
}

void add_node(Scene& scene, std::string name, std::string condition) {
  scene.cluster.status.nodes.push_back({.name = NodeName(std::move(name)), .condition = std::move(condition)});
}

std::string without_colour(std::string line) {
  for (auto at = line.find('\x1b'); at != std::string::npos; at = line.find('\x1b'))
    line.erase(at, line.find('m', at) - at + 1);
  return line;
}

TEST(Watch, EachNodeHasTheMarkOfItsCondition) {
  Scene scene = scene_with(1, 8);
  add_node(scene, "q0-1", "busy");
  add_node(scene, "q0-2", "idle");
  add_node(scene, "q0-3", "booting");
  add_node(scene, "q0-4", "departing");
  add_node(scene, "q0-5", "a word of a later release");
  add_node(scene, "old-1", "departing");
  scene.cluster.status.findings = {{.severity = Severity::warning, .message = "no capacity", .nodes = "q0-7"},
                                   {.severity = Severity::note, .message = "reserved", .nodes = "q0-8"},
                                   {.code = "monthly_cap", .severity = Severity::warning, .nodes = "q0-[4,6]"}};
  EXPECT_THAT(draw(scene, {}), AllOf(Contains("q0/c            #o+-!.!."), Contains("not in the file -"),
                                     Contains("# 1 busy  o 2 idle  + 1 booting  - 2 leaving  ! 2 trouble  . 2 off"),
                                     Contains("warning: q0-7: no capacity")));
}

TEST(Watch, OneFailedNodeShowsAmongTenThousand) {
  for (const auto& [nodesets, each] : {std::pair(1, 10'000), std::pair(500, 20)}) {
    Scene scene = scene_with(nodesets, each);
    add_node(scene, fmt::format("q{}-17", nodesets - 1), "failed");
    EXPECT_THAT(draw(scene, {}), AllOf(Contains(testing::ContainsRegex(fmt::format("^q{}/c +\\.*!", nodesets - 1))),
                                       Contains(HasSubstr("! 1 trouble  . 9999 off"))));
  }
}

TEST(Watch, JobsThatFareAlikeShareALine) {
  Scene scene = scene_with(1, 2);
  scene.jobs = {{.state = "RUNNING", .partitions = {"q0"}, .label = "1"},
                {.state = "PENDING", .partitions = {"q0"}, .reason = "Priority", .label = "2"},
                {.state = "PENDING", .partitions = {"q0"}, .reason = "Priority", .label = "3_[1-9]"}};
  EXPECT_THAT(draw(scene, {}), AllOf(Contains("QUEUE  1 running, 2 waiting"),
                                     Contains(testing::MatchesRegex("q0 +2 waiting: Priority +2 3_\\[1-9\\]"))));
}

TEST(Watch, WhatIsUnknownIsNotShownAsEmpty) {
  Scene scene = scene_with(1, 2);
  scene.jobs = fail("head_not_ready", "no head");
  scene.staleness = Error{"timeout", "S3 does not answer"};
  EXPECT_THAT(draw(scene, {}), AllOf(Contains("QUEUE  unknown: no head"),
                                     Contains("error: this view is out of date: S3 does not answer")));
}

TEST(Watch, AnySceneFitsAnyScreenAndColourAddsNothing) {
  std::mt19937 random(1);
  const auto up_to = [&](int most) { return std::uniform_int_distribution(0, most)(random); };
  for (int round = 0; round < 200; ++round) {
    Scene scene = scene_with(1 + up_to(30), 1 + up_to(round % 10 == 0 ? 400 : 20));
    for (int i = up_to(2) * up_to(12); i > 0; --i) {
      const std::string words = std::string(up_to(150), 'x') + " \x1b[2J\xc3\xa9\n" + std::string(up_to(150), 'y');
      scene.cluster.status.findings.push_back({.message = words, .fix = words, .nodes = "q0-1"});
      scene.jobs->push_back({.state = "PENDING", .partitions = {words}, .reason = words, .label = words});
    }
    Canvas canvas{.columns = 30U + up_to(100), .rows = 14U + up_to(30)};
    const auto lines = draw(scene, canvas);
    canvas.has_colour = true;
    const auto coloured = draw(scene, canvas);
    ASSERT_LE(lines.size(), canvas.rows) << round;
    ASSERT_EQ(lines.size(), coloured.size());
    for (std::size_t i = 0; i < lines.size(); ++i) {
      ASSERT_LE(lines[i].size(), canvas.columns) << lines[i];
      ASSERT_TRUE(std::ranges::all_of(lines[i], [](char c) { return c >= ' ' && c <= '~'; })) << lines[i];
      ASSERT_EQ(without_colour(coloured[i]), lines[i]);
    }
  }
}

}  // namespace
}  // namespace neap::cli::watch
