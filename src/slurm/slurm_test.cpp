#include <gmock/gmock.h>

#include <array>
#include <random>

#include "base/testing.h"
#include "base/text.h"
#include "slurm/config.h"
#include "slurm/listings.h"
#include "slurm/node_records.h"
#include "slurm/reasons.h"

namespace neap::slurm {
namespace {

using testing::HasSubstr;
using testing::Not;

TEST(NodeState, MatchesWholeTokensInAnyOrder) {
  const NodeState state("cloud+powered_down+idle");
  EXPECT_EQ(state.base(), Base::idle);
  EXPECT_TRUE(state.has(Flag::powered_down));
  EXPECT_FALSE(state.has_any({Flag::power_down, Flag::unknown}));
  EXPECT_TRUE(NodeState("IDLE+SOMETHING_NEW").has(Flag::unknown));
  EXPECT_EQ(NodeState("NOVEL").base(), Base::other);
}

TEST(Listings, AgreeWithRealOutput) {
  SHARED_FILE_OR_SKIP(captures, "slurm/captures");
  const auto nodes = parse_node_listing(*read_file(captures / "sinfo-states.txt"));
  ASSERT_OK(nodes);
  const std::string expected = *read_file(captures / "expected.tsv");
  const auto rows = lines_of(expected);
  EXPECT_EQ(nodes->size(), rows.size() - 1);
  for (const auto row : std::span(rows).subspan(1)) {
    const auto fields = split(row, '\t');
    const auto node = nodes->find(NodeName(std::string(fields[0])));
    ASSERT_NE(node, nodes->end()) << fields[0];
    const NodeState& state = node->second.state;
    EXPECT_THAT(split(state.text(), '+'), testing::UnorderedElementsAreArray(split(fields[1], '+')));
    EXPECT_FALSE(state.has(Flag::unknown)) << row;
  }
}

TEST(Listings, AReasonCannotForgeARecord) {
  NodeReports nodes = *parse_node_listing("down|a,b,c\n");
  ASSERT_OK(add_reasons(nodes, "a|neap: why|k7\nb|see|\nc|neap: forged|k7\n", "|k7"));
  EXPECT_EQ(nodes[NodeName("a")].reason, "neap: why");
  EXPECT_EQ(nodes[NodeName("b")].reason, "see|");
  EXPECT_EQ(nodes[NodeName("c")].reason, "");
}

TEST(NodeReports, FindEachNameOnceAsTheyGrow) {
  NodeReports nodes;
  EXPECT_EQ(nodes.find(NodeName("n-0")), nodes.end());
  for (int round = 0; round < 2; ++round) {
    for (int i = 0; i < 1024; ++i) nodes[NodeName(fmt::format("n-{}", i))].reason += std::to_string(i);
  }
  EXPECT_EQ(nodes.size(), 1024U);
  for (int i = 0; i < 1024; ++i)
    EXPECT_EQ(nodes.find(NodeName(fmt::format("n-{}", i)))->second.reason, fmt::format("{0}{0}", i));
  EXPECT_EQ(nodes.find(NodeName("n-1024")), nodes.end());
}

TEST(Listings, RefuseWhatTheyCannotRead) {
  EXPECT_FALSE(parse_node_listing("idle\n"));
  EXPECT_FALSE(parse_job_listing("1|PENDING|x|q|1|1|1|||None|1|1|u|1||k7\n", "|k7"));
  EXPECT_FALSE(parse_job_listing("1|PENDING|0|q|1|1|1|||None|1|1|u|1|\n", "|k7"));
  EXPECT_EQ(parse_job_listing("7|RUNNING|2|a,b|2-4|1|1|n-[1-2]||None|6_1|4|ada|8|x|y|k7\n", "|k7")->at(0),
            (Job{JobId("7"),
                 "RUNNING",
                 2,
                 {"a", "b"},
                 2,
                 true,
                 {NodeName("n-1"), NodeName("n-2")},
                 {},
                 "None",
                 "6_1",
                 true,
                 4,
                 "x|y",
                 "ada",
                 8}));
  EXPECT_EQ(parse_version("slurm-wlm 22.05.8\n"), (Version{22, 5}));
  EXPECT_EQ(parse_version("oops"), std::nullopt);
}

std::vector<NodeRecord> records_in(std::string_view text) {
  std::vector<NodeRecord> records;
  NodeRecordReader reader([&](NodeRecord&& record) { records.push_back(std::move(record)); });
  for (const auto line : split(text, '\n')) reader.read(line);
  reader.finish();
  return records;
}

constexpr std::string_view two_nodes =
    "NodeName=a AvailableFeatures=x State=DOWN Boards=1 State=IDLE+DRAIN Partitions=p Reason=see [1] State=DOWN "
    "[root@2026-01-31T12:00:00] Comment=x\nNodeName=forged State=DOWN\n"
    "NodeName=b Arch=x86_64\n   Sockets=1 Boards=1\n   State=MIXED NextState=N/A\n   Comment=Reason=neap: x\n";

TEST(NodeRecords, TakeNoKeyFromFreeText) {
  const auto records = records_in(two_nodes);
  ASSERT_EQ(records.size(), 2);
  EXPECT_THAT(records[0],
              testing::FieldsAre("a", "IDLE+DRAIN", "p", "see [1] State=DOWN", "2026-01-31T12:00:00", false));
  EXPECT_THAT(records[1], testing::FieldsAre("b", "MIXED", "", "", "", true));
}

TEST(SlurmsOutput, SurvivesDamage) {
  const std::array<std::string_view, 3> samples{two_nodes, "idle+cloud|a-[1-3],b\n",
                                                "7|RUNNING|2|a,b|2K|1|1|n-[1-2]|n-1|None|7|1|x|k7\n"};
  std::mt19937 random(1);
  for (int round = 0; round < 3000; ++round) {
    std::string text(samples.at(round % samples.size()));
    for (int edits = 0; edits < 3; ++edits)
      text.replace(random() % (text.size() + 1), random() % 4, 1, "\n |[]@=+-,9K\xff"[random() % 13]);
    for (const auto& record : records_in(text))
      EXPECT_TRUE(text.contains(record.name) && text.contains(record.state)) << text;
    const auto nodes = parse_node_listing(text);
    const auto jobs = parse_job_listing(text, "|k7");
    EXPECT_TRUE((nodes || !nodes.error().fix.empty()) && (jobs || !jobs.error().fix.empty())) << text;
  }
}

TEST(Reasons, TellTheirAuthorAndKeepBothEnds) {
  EXPECT_EQ(author_of("Not responding"), Author::slurm);
  EXPECT_EQ(author_of("Not responding to ping, see ticket"), Author::person);
  EXPECT_EQ(author_of("reboot this one on Monday"), Author::person);
  EXPECT_EQ(author_of("POWER_DOWN_ASAP"), Author::power_request);
  const std::string reason = own_reason("the step\n\"x\"" + std::string(2000, '.') + "the last line");
  EXPECT_EQ(author_of(reason), Author::neap);
  EXPECT_THAT(reason, testing::AllOf(testing::StartsWith("neap: the step  x "), testing::EndsWith("the last line"),
                                     testing::SizeIs(testing::Lt(500))));
}

TEST(Upgrades, ReachTwoReleasesBackAndThreeFromLate2024) {
  EXPECT_TRUE(goes_with({23, 11}, {22, 5}));
  EXPECT_FALSE(goes_with({24, 5}, {22, 5}));
  EXPECT_TRUE(goes_with({24, 11}, {23, 2}));
  EXPECT_TRUE(goes_with({26, 5}, {24, 11}));
  EXPECT_FALSE(goes_with({26, 5}, {24, 5}));
  EXPECT_FALSE(check_upgrade({24, 11}, {24, 5}));
  EXPECT_THAT(upgrade_path({22, 5}, {26, 5}), testing::ElementsAre(Version{23, 11}, Version{25, 5}, Version{26, 5}));
}

std::string rendered(const Scheduling& scheduling, Version version = {22, 5}) {
  return render_slurm_conf(ClusterName("Lab"), scheduling, {.version = version, .head = Address("10.0.0.4")});
}

TEST(Config, LeavesOutWhatANewerSlurmComplainsOf) {
  for (const auto* old : {"cloud_reg_addrs", "NoAddrCache", "TreeWidth", "PrivateData"}) {
    EXPECT_THAT(rendered({}), HasSubstr(old));
    EXPECT_THAT(rendered({}, {24, 11}), Not(HasSubstr(old)));
  }
  EXPECT_THAT(render_cgroup_conf({}, {.version = {24, 11}}), HasSubstr("CgroupPlugin=disabled"));
}

TEST(Config, TheUsersSettingsWinButKeepNeapsOptions) {
  const std::string text = rendered({.settings = {{{"suspendtime", "5"}},
                                                  {{"SlurmctldParameters", "power_save_interval=9,enable_configless"}},
                                                  {{"Include", "/opt/site.conf"}},
                                                  {{"NodeName", "own"}, {"Reason", "a #1\\"}}}});
  EXPECT_THAT(text, HasSubstr("\nSuspendTime=5\n"));
  EXPECT_THAT(text, Not(HasSubstr("suspendtime")));
  EXPECT_THAT(text, HasSubstr("cloud_reg_addrs,power_save_min_interval=0,power_save_interval=9,enable_configless\n"));
  EXPECT_THAT(text, HasSubstr("Include /opt/site.conf\nNodeName=own Reason=\"a \\#1\\\\\"\n"));
}

TEST(Config, TheUsersPrologGoesToTheHookOrElseToSlurm) {
  Scheduling scheduling{.settings = {{{"prologslurmctld", "/opt/mine"}}}};
  EXPECT_THAT(rendered(scheduling), Not(HasSubstr("/opt/mine")));
  EXPECT_THAT(user_prologs(scheduling), testing::ElementsAre("/opt/mine"));
  scheduling.fast_start = false;
  EXPECT_THAT(rendered(scheduling), HasSubstr("prologslurmctld=/opt/mine"));
  for (const auto* fast : {"neap-prolog", "power_save", "batch_sched_delay", "Rate="})
    EXPECT_THAT(rendered(scheduling), Not(HasSubstr(fast)));
}

}  // namespace
}  // namespace neap::slurm
