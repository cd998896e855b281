// audit, explain, impact and metrics.

#include <gmock/gmock.h>

#include "fleet/audit.h"
#include "fleet/explain.h"
#include "fleet/impact.h"
#include "fleet/metrics.h"

namespace neap::fleet {
namespace {

using slurm::JobId;
using testing::ElementsAre;
using testing::HasSubstr;

Spec with_queue(int nodes) {
  const Nodeset nodeset{
      .name = "c",
      .dynamic_nodes = {.prefix = "q-", .count = nodes, .features = {"any", fmt::format("size{}", nodes)}},
      .shape = {.vcpus = nodes}};
  return {.scheduling = {.partitions = {{.name = "q", .nodesets = {nodeset}}}}};
}

TEST(Audit, CuresAManagersFailureOnlyOnceItsBackoffIsOver) {
  const std::string failed = "(Code:InsufficientInstanceCapacity)Failure when resuming nodes";
  const std::vector<slurm::NodeRecord> records{
      {"old", "DOWN+CLOUD+POWERED_DOWN", "p", failed, "2026-01-31T09:00:00"},
      {"new", "DOWN+CLOUD+POWERED_DOWN", "p", failed, "2026-01-31T11:00:00"},
      {"up", "DOWN+CLOUD+NOT_RESPONDING", "p", "Not responding", "2026-01-31T09:00:00"},
      {"mine", "DOWN+CLOUD+POWERED_DOWN+NOT_RESPONDING", "p", "bad disk", "2026-01-31T09:00:00"}};
  EXPECT_THAT(audit(records, "2026-01-31T10:00:00").curable, ElementsAre(NodeName("old")));
}

TEST(Audit, BelievesTheRecordThatFollowsNoRawText) {
  const Audit found =
      audit(std::vector<slurm::NodeRecord>{{.name = "a", .state = "IDLE+POWERED_DOWN+NOT_RESPONDING", .doubtful = true},
                                           {.name = "a", .state = "IDLE"}},
            "");
  EXPECT_EQ(found.capacity, (Capacity{1, 1}));
  EXPECT_EQ(found.findings.at(0).code, "ambiguous");
}

TEST(Explain, PutsTheCauseFirst) {
  const Spec spec = with_queue(4);
  const Status status{.findings = {{.code = "no_capacity", .nodes = "q-[3-4],other-1", .count = 3}}};
  const auto cause = [&](int nodes, const std::string& reason) {
    return explain(slurm::Job{.state = "PENDING", .partitions = {"q"}, .node_count = nodes, .reason = reason},
                   {spec, status, {}})
        .at(0);
  };
  EXPECT_EQ(cause(3, "Resources").nodes, "q-[3-4]");
  EXPECT_EQ(cause(2, "Priority").code, "priority");
  EXPECT_EQ(cause(3, "JobHeldUser").code, "job_held");
  EXPECT_EQ(cause(5, "PartitionConfig").code, "too_large");
}

TEST(Impact, NamesTheJobsThatAChangeStrands) {
  const auto pending = [](const std::string& id, int nodes, std::vector<NodeName> required) {
    return slurm::Job{.id = JobId(id),
                      .state = "PENDING",
                      .partitions = {"q"},
                      .node_count = nodes,
                      .required_nodes = std::move(required)};
  };
  std::vector jobs{pending("1", 2, {}), pending("2", 3, {}), pending("3", 1, {NodeName("q-4")}), pending("4", 9, {})};
  jobs.emplace_back(pending("5", 1, {})).cpus_per_node = 4;
  jobs.emplace_back(pending("6", 1, {})).features = "size4&any";
  jobs.emplace_back(pending("7", 1, {})).features = "size4|any";
  EXPECT_THAT(impact_of(with_queue(4), with_queue(2), {}, jobs).stranded,
              ElementsAre(JobId("2"), JobId("3"), JobId("5"), JobId("6")));
}

TEST(Metrics, QuoteTheirLabels) {
  const Status status{.nodesets = {{GroupName("a\"b\\"), {4, 3}}}};
  EXPECT_THAT(render_metrics(status, {}), HasSubstr("\nneap_nodes_usable{nodeset=\"a\\\"b\\\\\"} 3\n"));
}

}  // namespace
}  // namespace neap::fleet
