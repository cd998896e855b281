#include "provider/aws/node/storage.h"

#include <gmock/gmock.h>

#include "provider/aws/node/volumes.h"
#include "provider/aws/storage/resolve.h"

namespace neap::provider::aws {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

Mount stored(const std::string& kind, AwsStore store = {}) {
  return {.name = "s", .path = "/s", .kind = kind, .aws = {.store = "s"}, .aws_store = std::move(store)};
}

TEST(AwsStorage, WhatCannotChangeFitsInATagAndIsNamed) {
  const Mount most = stored("fsx_lustre", {.type = "HDD",
                                           .throughput = 12,
                                           .key = "k",
                                           .source = "b",
                                           .lustre = {.deployment = "SCRATCH_1",
                                                      .drive_cache = "READ",
                                                      .import_path = "i",
                                                      .export_path = "e",
                                                      .chunk_mib = 1,
                                                      .tags_backups = true}});
  EXPECT_LE(fixed_settings(most).size(), 256U);
  Mount other = most;
  other.aws_store.key.clear();
  other.aws_store.lustre.import_path = "j";
  other.aws_store.lustre.compression = "LZ4";
  EXPECT_THAT(differing_settings(fixed_settings(most), fixed_settings(other)), ElementsAre("ImportPath", "KmsKeyId"));
  // Kept storage bears this, so it is a stored format.
  EXPECT_EQ(fixed_settings(stored("ebs", {.type = "gp3", .size_gib = 40, .encrypted = true})), "1 Encrypted=b5bea4");
}

TEST(AwsStorage, AVolumeThatHasGrownDoesNotBarTheFileThatTheClusterRuns) {
  const Spec spec{.mounts = {stored("ebs", {.size_gib = 40})}};
  const std::vector<Holding> grown{{.found = {.key = {kind::ebs, "storage:s"}}, .size_gib = 50}};
  EXPECT_TRUE(check_holdings(spec, spec, grown));
  EXPECT_THAT(check_holdings(spec, std::nullopt, grown).error().cause, HasSubstr("cannot shrink from 50 to 40"));
}

TEST(AwsStorage, FileSystemsStayInTheirVpc) {
  const std::vector<Holding> group{{.found = {.key = storage_group_resource}, .place = "vpc-1"}};
  EXPECT_FALSE(check_holdings({.mounts = {stored("efs")}, .aws = {.vpc = "vpc-2"}}, std::nullopt, group));
  EXPECT_TRUE(check_holdings({.mounts = {stored("ebs")}, .aws = {.vpc = "vpc-2"}}, std::nullopt, group));
}

TEST(AwsStorage, OnlyHomeReplacesNodes) {
  const auto digest = [](std::vector<Mount> mounts) { return machine_digest({.mounts = std::move(mounts)}); };
  Mount home = stored("ebs");
  home.path = "/home";
  Mount larger = home;
  larger.aws.size_gib = 100;
  EXPECT_EQ(digest({stored("efs")}), digest({}));
  EXPECT_NE(digest({home}), digest({}));
  EXPECT_EQ(digest({home}), digest({larger}));
}

TEST(AwsStorage, OnlyAClearAnswerMakesADeviceBlank) {
  const auto content = [](int status, std::string out, std::string err = "") {
    return content_of({{status}, std::move(out), std::move(err)}, "/dev/x").value_or("doubt");
  };
  EXPECT_EQ(content(2, ""), "");
  EXPECT_EQ(content(0, "DEVNAME=/dev/x\nSEC_TYPE=ext2\nTYPE=ext3\n"), "ext3");
  EXPECT_EQ(content(0, "DEVNAME=/dev/x\nPTTYPE=gpt\n"), "partitions");
  EXPECT_EQ(content(0, "DEVNAME=/dev/x\n"), "doubt");
  EXPECT_EQ(content(2, "", "error: /dev/x: Input/output error"), "doubt");
  EXPECT_EQ(content(8, ""), "doubt");  // two signatures
}

TEST(AwsStorage, ANodeLearnsWhereNewLustreIsAndItsVersion) {
  const Locator made{.server = "fs-1.fsx", .remote = "/abc", .version = "2.15", .is_linked = true};
  EXPECT_EQ(decode_locator(encode_locator(made)), made);
  EXPECT_FALSE(decode_locator(R"({"format": 2, "server": "a"})"));
  EXPECT_EQ(share_of(stored("fsx_lustre"), made),
            (Share{"s", "/s", "lustre", "fs-1.fsx", "/abc", "flock,user_xattr,noatime", "2.15"}));
}

}  // namespace
}  // namespace neap::provider::aws
