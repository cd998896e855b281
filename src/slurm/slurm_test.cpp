#include <gmock/gmock.h>

#include "base/testing.h"
#include "base/text.h"
#include "slurm/config.h"
#include "slurm/listings.h"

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
  EXPECT_EQ(NodeState("FUTURE").base(), Base::other);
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
    const NodeState& state = nodes->at(NodeName(std::string(fields[0])));
    EXPECT_THAT(split(state.text(), '+'), testing::UnorderedElementsAreArray(split(fields[1], '+')));
    EXPECT_FALSE(state.has(Flag::unknown)) << row;
  }
}

TEST(Listings, AReasonCannotForgeARecord) {
  const auto* text = "a-[1-2]|neap: why|k7\nb|see\nc|neap: forged|k7\nd|neap: too|k7\n";
  EXPECT_THAT(*parse_reason_listing(text, "|k7", "neap: "),
              testing::ElementsAre(NodeName("a-1"), NodeName("a-2"), NodeName("d")));
}

TEST(Listings, RefuseWhatTheyCannotRead) {
  EXPECT_FALSE(parse_node_listing("idle\n"));
  EXPECT_FALSE(parse_job_listing("1|PENDING|x|q\n"));
  EXPECT_EQ(parse_job_listing("7|PENDING|2|a,b\n")->at(0), (Job{"7", "PENDING", 2, {"a", "b"}}));
  EXPECT_EQ(parse_version("slurm-wlm 22.05.8\n"), (Version{22, 5}));
  EXPECT_EQ(parse_version("oops"), std::nullopt);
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
  EXPECT_THAT(text, testing::EndsWith("Include /opt/site.conf\nNodeName=own Reason=\"a \\#1\\\\\"\n"));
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
