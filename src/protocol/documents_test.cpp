#include <random>

#include "base/testing.h"
#include "protocol/store_documents.h"

namespace neap {
namespace {

// As format 1 was first written. Every later release must read this to the same values, and give it the same digest.
constexpr std::string_view stored_spec =
    R"({"format":1,"incarnation":"0a1b","spec":{"head":{"actions":{"on_start":[{"args":["a b"],"digest":"d","source":"s.sh"}]},)"
    R"("instance_types":["t3.small"]},"login_pools":[{"count":2,"name":"login"}],"mounts":[{"deletion":"delete","kind":"ebs",)"
    R"("name":"s","path":"/s"}],"name":"lab","scheduling":{"idle_time":600000,"partitions":[{"is_default":true,"name":"q",)"
    R"("nodesets":[{"dynamic_nodes":{"count":4,"prefix":"q-dy-c-"},"name":"c","shape":{"vcpus":2}}]}],)"
    R"("settings":[[{"key":"A","value":"b"}]]},"user":"ubuntu"}})";

Desired example() {
  const Nodeset nodeset{.name = "c", .dynamic_nodes = {.prefix = "q-dy-c-", .count = 4}, .shape = {.vcpus = 2}};
  return {.incarnation = Incarnation("0a1b"),
          .spec = {.name = ClusterName("lab"),
                   .user = "ubuntu",
                   .head = {.instance_types = {"t3.small"}, .actions = {.on_start = {{"s.sh", {"a b"}, "d"}}}},
                   .login_pools = {{.name = "login", .count = 2}},
                   .scheduling = {.partitions = {{.name = "q", .is_default = true, .nodesets = {nodeset}}},
                                  .idle_time = 10min,
                                  .settings = {{{"A", "b"}}}},
                   .mounts = {{.name = "s", .path = "/s", .kind = "ebs", .deletion = Deletion::remove}}}};
}

TEST(Documents, TheStoredFormatStaysAsItIs) {
  EXPECT_EQ(decode<Desired>(stored_spec), example());
  EXPECT_EQ(encode(example()), stored_spec);
}

TEST(Documents, ANewerFormatIsRefusedAndANewMemberIgnored) {
  EXPECT_EQ(decode<Desired>(R"({"format":2})").error().code, "newer_format");
  EXPECT_EQ(decode<Desired>(R"({"format":1,"incarnation":"a","later":[]})")->incarnation.text(), "a");
}

TEST(Documents, DamageIsAnError) {
  for (const std::string& text :
       std::vector<std::string>{"", "[]", "{}", R"({"format":"1"})", R"({"format":1,"spec":3})",
                                R"({"format":1,"spec":{"provider":"x"}})", std::string(100'000, '[')}) {
    EXPECT_EQ(decode<Desired>(text).error().code, "bad_document") << text.substr(0, 50);
  }
  std::mt19937 random(1);
  for (int round = 0; round < 300; ++round) {
    std::string text(stored_spec);
    text[random() % text.size()] = "{}[]\":,0-ex"[random() % 11];
    const auto read = decode<Desired>(text);
    EXPECT_TRUE(read ? decode<Desired>(encode(*read)) == *read : !read.error().fix.empty()) << text;
  }
}

TEST(Documents, BytesThatAreNotTextDoNotStopAReport) {
  EXPECT_EQ(decode<Report>(encode(Report{.log = "a\xff"}))->log, "a\xEF\xBF\xBD");
}

TEST(Digests, AScriptConcernsOnlyItsOwnGroup) {
  const Spec before = example().spec;
  Spec after = before;
  after.scheduling.partitions[0].nodesets[0].machine.actions.on_start.push_back({.source = "new.sh"});
  std::vector<std::string> changed;
  for (std::size_t i = 0; i < groups_of(before).size(); ++i) {
    const Group group = groups_of(after)[i];
    if (digest_of(config_of(before, groups_of(before)[i])) != digest_of(config_of(after, group)))
      changed.push_back(group.name.text());
  }
  EXPECT_EQ(changed, std::vector<std::string>{"q/c"});
}

TEST(Documents, OnlyBracketsOutsideTextCountAsDepth) {
  const Error error{.cause = "\\\"" + std::string(200, '['), .fix = "\\"};
  EXPECT_EQ(decode<Error>(encode(error)), error);
  const auto deep = decode<Error>(R"({"format":1,"fix":"\\","x":)" + std::string(99, '[') + std::string(99, ']') + "}");
  ASSERT_FALSE(deep);
  EXPECT_TRUE(deep.error().cause.contains("nested too deeply"));
}

}  // namespace
}  // namespace neap
