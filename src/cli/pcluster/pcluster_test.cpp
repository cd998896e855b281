#include <gmock/gmock.h>

#include "cli/pcluster/change_set.h"
#include "cli/pcluster/logs.h"
#include "cli/pcluster/ssh_words.h"
#include "cli/pcluster/standing.h"
#include "formats/yaml/parse.h"

namespace neap::cli::pcluster {
namespace {

using testing::ElementsAre;
using testing::EndsWith;

deploy::Health health_in(ClusterState state, int revision = 0) {
  return {{.revision = revision},
          {.state = state, .nodes = {{.name = head_node, .role = Role::head, .condition = "ready"}}, .applied = true}};
}

TEST(Standing, FollowsTheRecordWhileItHoldsAndTheClusterAfterThat) {
  const Operation begun{.deed = Deed::creation};
  const Operation converged{.deed = Deed::creation, .has_converged = true};
  const Operation given_up{.deed = Deed::creation, .has_ended = true, .failures = {{"Code", "why"}}};
  const Operation undone{.deed = Deed::update, .has_ended = true, .failures = {{"", "why"}}, .is_rolled_back = true};
  const struct {
    const char* name;
    Sighting seen;
    std::string_view status;
  } cases[] = {
      {"nothing", {}, "none"},
      {"a worker at work", {.last = {begun, true}}, "CREATE_IN_PROGRESS"},
      {"it died early", {.last = {begun, false}}, "CREATE_FAILED"},
      {"it died while nodes boot", {{converged, false}, health_in(ClusterState::creating)}, "CREATE_IN_PROGRESS"},
      {"and they came up", {{converged, false}, health_in(ClusterState::ready)}, "CREATE_COMPLETE"},
      {"a failure", {{given_up, false}, health_in(ClusterState::failed)}, "CREATE_FAILED"},
      {"that has healed", {{given_up, false}, health_in(ClusterState::ready)}, "CREATE_COMPLETE"},
      {"an update that was undone", {{undone, false}, health_in(ClusterState::ready)}, "UPDATE_ROLLBACK_COMPLETE"},
      {"then a neap up", {{undone, false}, health_in(ClusterState::ready, 1)}, "UPDATE_COMPLETE"},
      {"made by neap up", {.health = health_in(ClusterState::degraded)}, "CREATE_COMPLETE"},
      {"a neap down overtakes", {{begun, true}, health_in(ClusterState::deleting)}, "DELETE_IN_PROGRESS"},
      {"the store has gone first", {.is_being_deleted_here = true}, "DELETE_IN_PROGRESS"},
      {"parts that nobody removes", {.has_parts = true}, "DELETE_FAILED"}};
  for (const auto& [name, seen, status] : cases) {
    const auto standing = standing_of(seen);
    EXPECT_EQ(standing ? standing->stack_status() : "none", status) << name;
  }
}

TEST(Standing, TheFleetPassesThroughParallelClustersStates) {
  Sighting seen{.health = health_in(ClusterState::ready)};
  auto& [desired, status] = *seen.health;
  std::vector<std::string_view> states{fleet_status_of({}), fleet_status_of(seen)};
  desired.stopped = true;
  states.push_back(fleet_status_of(seen));
  status.findings = {{.code = "stopped"}};
  status.nodes.push_back({.role = Role::compute});
  states.push_back(fleet_status_of(seen));
  status.nodes.pop_back();
  states.push_back(fleet_status_of(seen));
  desired = {.starts = 1};
  states.push_back(fleet_status_of(seen));
  status.findings.clear();
  status.state = ClusterState::updating;
  status.heeds = digest_of(desired);
  states.push_back(fleet_status_of(seen));
  status.findings = {{.code = "boot_failed"}};
  states.push_back(fleet_status_of(seen));
  EXPECT_THAT(states, ElementsAre("UNKNOWN", "RUNNING", "STOP_REQUESTED", "STOPPING", "STOPPED", "START_REQUESTED",
                                  "STARTING", "PROTECTED"));
}

TEST(Causes, HaveTheCodeOfTheStepThatFailed) {
  Spec spec;
  for (const auto& [path, kind] : {std::pair("/a", "ebs"), {"/ab", "efs"}, {"/fsx", "fsx_lustre"}, {"/raid", "ebs"}}) {
    spec.mounts.push_back({.path = path});
    spec.mounts.back().kind = kind;
  }
  spec.mounts.back().aws.raid_level = 0;
  const struct {
    const char* nodes;
    const char* step;
    std::string_view code;
  } cases[] = {{"head", "OnNodeStart: cannot fetch s3://b/x: denied", "OnNodeStartDownloadFailure"},
               {"head", "OnNodeStart: s3://b/x exited with status 1; cannot fetch it", "OnNodeStartExecutionFailure"},
               {"head", "OnNodeConfigured: cannot write s3://b/x to disk", "OnNodeConfiguredFailure"},
               {"head", "storage: /a is silent", "EbsMountFailure"},
               {"head", "storage: /ab is silent", "EfsMountFailure"},
               {"head", "storage: /fsx is silent", "FsxMountFailure"},
               {"head", "storage: /raid is silent", "RaidMountFailure"},
               {"head", "image: it has no Slurm", "InvalidAmi"},
               {"head", "munge: it ended", "HeadNodeBootstrapFailure"},
               {"q-st-c-1", "image: it has Slurm 22.05, which cannot talk to the head node's", "AmiVersionMismatch"},
               {"q-st-c-[1-2]", "OnNodeStart: x exited with status 1", "StaticNodeBootstrapFailure"},
               {"login-1", "OnNodeStart: x exited with status 1", "ClusterCreationFailure"}};
  for (const auto& [nodes, step, code] : cases) {
    const std::vector<Finding> findings{
        {.severity = Severity::warning},
        {.code = "boot_failed", .message = fmt::format("the boot failed at step {}", step), .nodes = nodes}};
    EXPECT_THAT(causes_of(findings, spec), ElementsAre(testing::Field(&Cause::code, code))) << step;
  }
}

TEST(Causes, AdviseWhatPclusterCanDoAndNeverTurnDownIntoALossOfData) {
  const auto advice = [](const char* fix) { return sentence_of({.message = "no", .fix = fix}); };
  EXPECT_EQ(advice("run neap up again"), "no. Fix: run update-cluster again");
  EXPECT_THAT(advice("run neap down, and then neap up"), EndsWith("run neap down, and then create-cluster"));
  EXPECT_THAT(advice("add --map s3://b=DIR"), EndsWith("set NEAP_MAP=s3://b=DIR"));
  EXPECT_THAT(advice("add --skip-canaries"), EndsWith("set NEAP_SKIP_CANARIES=1"));
}

TEST(ChangeSet, MatchesItemsByName) {
  formats::Report report("");
  const auto before = formats::yaml::parse("{Q: [{Name: a, N: 1}, {Name: b}], L: [1, 2], Gone: x}", report);
  const auto after = formats::yaml::parse("{Q: [{Name: c}, {Name: a, N: 2}], L: [2], New: {K: y}}", report);
  EXPECT_THAT(
      differences_between(*before, *after),
      ElementsAre(Difference{"Q", "-", "{Name: c}"}, Difference{"Q[a].N", "1", "2"}, Difference{"Q", "{Name: b}", "-"},
                  Difference{"L", "[1, 2]", "[2]"}, Difference{"New.K", "-", "y"}, Difference{"Gone", "x", "-"}));
}

TEST(Logs, TimesAreReadAtAnyPrecisionAndOnlyIfTheyExist) {
  EXPECT_EQ(format_time(*parse_moment("2024")), "2024-01-01T00:00:00.000Z");
  EXPECT_EQ(format_time(*parse_moment("2024-02-29T01:30:00.5+02:00")), "2024-02-28T23:30:00.500Z");
  for (const auto* const text : {"", "2023-02-29", "2024-13", "2024-01-01T25", "yesterday", "2024-01-01T00:00:00.x"})
    EXPECT_EQ(parse_moment(text), std::nullopt) << text;
}

TEST(Logs, PagesGoBothWaysAndStopAtTheEnds) {
  EXPECT_EQ(page_of(5, 2, false, ""), (Page{3, 5}));
  EXPECT_EQ(page_of(5, 2, false, "f/4"), (Page{4, 5}));
  EXPECT_EQ(page_of(5, 2, true, "b/1"), (Page{0, 1}));
  EXPECT_EQ(page_of(5, 2, true, "f/9"), (Page{5, 5}));
  EXPECT_EQ(page_of(5, 2, true, "f/-1"), std::nullopt);
}

TEST(SshWords, OptionsEndAtTheCommand) {
  const std::vector<std::string> words{"-i", "key", "-tL", "1:a:2", "ls", "-l"};
  EXPECT_THAT(split_ssh_words(words, true).options, ElementsAre("-i", "key", "-tL", "1:a:2"));
  EXPECT_THAT(split_ssh_words(words, false).options, ElementsAre("-tL", "1:a:2"));
  EXPECT_THAT(split_ssh_words(words, false).command, ElementsAre("ls", "-l"));
}

}  // namespace
}  // namespace neap::cli::pcluster
