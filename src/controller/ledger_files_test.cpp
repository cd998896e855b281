#include "controller/ledger_files.h"

#include "base/testing.h"

namespace neap::controller {
namespace {

const NodeName node("q-st-c-1");

TEST(LedgerFiles, OpenWhatTheFirstReleaseWrote) {
  const ScratchDirectory volume;
  for (
      const auto& [path, text] : std::map<Path, std::string>{
          {"bindings/q-st-c-1.json",
           R"({"address":"10.0.0.9","config":"c","format":1,"instance":"i-1","joined":true,"key":"k","node":"q-st-c-1","since":5})"},
          {"setbacks/q-st-c-1.json",
           R"({"at":7,"cause":{"code":"boot_failed"},"config":"c","failed_boots":2,"format":1,"node":"q-st-c-1","recovery":"over"})"},
          {"launches/0.json", R"({"count":3,"format":1,"group":"q/c","token":"t"})"}}) {
    ASSERT_OK(make_directory((volume.path() / path).parent_path()));
    ASSERT_OK(write_atomically(volume.path() / path, text));
  }
  const auto files = LedgerFiles::open(volume.path());
  ASSERT_OK(files);
  EXPECT_EQ(files->ledger().bindings.at(node),
            (fleet::Binding{node, InstanceId("i-1"), Time(5ms), "c", Address("10.0.0.9"), "k", true}));
  EXPECT_EQ(files->ledger().setbacks.at(node).failed_boots, 2);
  EXPECT_EQ(files->ledger().launches.at(GroupName("q/c")).token, "t");
}

TEST(LedgerFiles, KeepEveryKindOfRecord) {
  const ScratchDirectory volume;
  const fleet::Records records{
      .requeues = {{.job = slurm::JobId("7"), .spared = true}},
      .outages = {{.group = GroupName("q/c"), .closures = 2}},
      .verdict = Verdict{.trial = "t", .failure = Error{.code = "c"}},
      .bindings = {{.node = node, .role = Role::login, .leaves = Time(1h)}},
      .layout = Layout{.holdovers = {{.partition = "q", .nodes = {node}}}, .freed = {node}, .retired = {"q"}}};
  ASSERT_OK(LedgerFiles::open(volume.path())->write(records));
  auto files = LedgerFiles::open(volume.path());
  const fleet::Ledger& ledger = files->ledger();
  EXPECT_TRUE(ledger.requeues.begin()->second == records.requeues[0] &&
              ledger.outages.begin()->second == records.outages[0]);
  EXPECT_TRUE(ledger.bindings.at(node) == records.bindings[0] && ledger.verdict == records.verdict &&
              ledger.layout == records.layout);
  ASSERT_OK(files->write({.ended_outages = {GroupName("q/c")}}));
  EXPECT_TRUE(LedgerFiles::open(volume.path())->ledger().outages.empty());
}

TEST(LedgerFiles, WhatIsOnlyStagedIsNeitherSeenNorKept) {
  const ScratchDirectory volume;
  fleet::Records records;
  for (int number = 0; number < 40; ++number)
    records.bindings.push_back({.node = NodeName(std::to_string(number)), .key = std::to_string(number)});
  auto files = LedgerFiles::open(volume.path());
  ASSERT_OK(files->stage(records));
  EXPECT_TRUE(files->ledger().bindings.empty());
  EXPECT_TRUE(LedgerFiles::open(volume.path())->ledger().bindings.empty());
  EXPECT_EQ(list_directory(volume.path() / "staged")->size(), 0U);
  ASSERT_OK(files->write(records));
  const auto reopened = LedgerFiles::open(volume.path());
  for (const auto& binding : records.bindings) EXPECT_EQ(reopened->ledger().bindings.at(binding.node), binding);
}

}  // namespace
}  // namespace neap::controller
