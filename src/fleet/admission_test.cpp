#include "fleet/admission.h"

#include <gtest/gtest.h>

#include <random>

namespace neap::fleet {
namespace {

const Address here{"10.0.0.5"};

TEST(Admit, OnlyRootAtTheListedAddressAndOnlyOnce) {
  const auto verdict = [](const Applicant& applicant, const std::optional<Binding>& binding) {
    const auto admitted = admit(applicant, binding ? &*binding : nullptr);
    return admitted ? "admitted" : admitted.error().code;
  };
  const Applicant root{here, 700, "key"};
  EXPECT_EQ(verdict(root, Binding{.address = here}), "admitted");
  EXPECT_EQ(verdict(root, Binding{.address = here, .key = "key"}), "admitted");
  EXPECT_EQ(verdict(root, std::nullopt), "try_again");
  EXPECT_EQ(verdict(root, Binding{}), "try_again");
  EXPECT_EQ(verdict(root, Binding{.address = here, .key = "another"}), "enrolment_refused");
  EXPECT_EQ(verdict(root, Binding{.address = here, .released = true}), "enrolment_refused");
  EXPECT_EQ(verdict(root, Binding{.address = Address("10.0.0.6")}), "enrolment_refused");
  for (const int port : {0, 988, 1018, 1023, 1024, 40000}) {
    EXPECT_EQ(verdict({here, static_cast<std::uint16_t>(port), "key"}, Binding{.address = here}), "enrolment_refused")
        << port;
  }
}

TEST(HostsTable, AnAgentThatMissesUpdatesStillEndsWithTheTruth) {
  std::mt19937 random(1);
  HostsTable table("0");
  std::map<NodeName, Address> truth;
  std::map<NodeName, Address> agent;
  HostsCursor cursor;
  const auto is_withdrawn = [](const auto& entry) { return entry.second.empty(); };
  for (int round = 1; round < 3000; ++round) {
    const NodeName name(std::to_string(random() % 8));
    truth[name] = Address(random() % 3 == 0 ? "" : std::to_string(random() % 5));
    table.set(name, truth[name]);
    std::erase_if(truth, is_withdrawn);
    if (random() % 50 == 0) {
      table = HostsTable(std::to_string(round));  // the controller restarts
      for (const auto& [each, address] : truth) table.set(each, address);
    }
    if (random() % 4 != 0) continue;
    const HostsDelta delta = table.since(std::exchange(cursor, table.cursor()));
    if (delta.complete) agent.clear();
    for (const auto& [each, address] : delta.addresses) agent[each] = address;
    std::erase_if(agent, is_withdrawn);
    ASSERT_EQ(agent, truth);
    ASSERT_TRUE(table.since(cursor).addresses.empty());
  }
}

TEST(HostsTable, ForgetsNamesThatNeverReturn) {
  HostsTable table("epoch");
  table.set(NodeName("stays"), here);
  table.set(NodeName("goes"), here);
  const HostsCursor early = table.cursor();
  table.set(NodeName("goes"), {});
  for (int number = 0; number < 3000; ++number) {
    const HostsCursor before = table.cursor();
    table.set(NodeName(std::to_string(number)), here);
    table.set(NodeName(std::to_string(number)), {});
    ASSERT_LE(table.since(before).addresses.size(), 1U);
  }
  const HostsDelta delta = table.since(early);
  EXPECT_TRUE(delta.complete);
  EXPECT_EQ(delta.addresses, (std::map<NodeName, Address>{{NodeName("stays"), here}}));
}

TEST(Readiness, AJobWaitsForItsOwnNodesAndTheirNamesAlone) {
  const std::vector nodes{NodeName("warm"), NodeName("cold")};
  Ledger ledger;
  HostsTable hosts("epoch");
  std::map<InstanceId, HostsCursor> cursors;
  for (const auto& node : nodes) {
    EXPECT_EQ(laggards_among(nodes, ledger, hosts, cursors), std::nullopt);
    ledger.bindings[node] = {.node = node, .instance = InstanceId(node.text()), .joined = true};
    hosts.set(node, here);
    cursors[InstanceId(node.text())] = hosts.cursor();
  }
  EXPECT_EQ(laggards_among(nodes, ledger, hosts, cursors), std::vector{nodes[0]});
  cursors[InstanceId("warm")] = hosts.cursor();
  hosts.set(NodeName("unrelated"), here);
  EXPECT_EQ(laggards_among(nodes, ledger, hosts, cursors), std::vector<NodeName>{});
}

TEST(Readiness, ARequeuedJobIsAbandoned) {
  const JobStart start{.job = "7", .restarts = 1};
  const auto judge = [&](const slurm::Job& job) { return is_abandoned(start, &job); };
  EXPECT_FALSE(judge({slurm::JobId("7"), "CONFIGURING", 1}));
  EXPECT_TRUE(judge({slurm::JobId("7"), "CONFIGURING", 2}));
  EXPECT_TRUE(judge({slurm::JobId("7"), "PENDING", 1}));
  EXPECT_TRUE(is_abandoned(start, nullptr));
}

}  // namespace
}  // namespace neap::fleet
