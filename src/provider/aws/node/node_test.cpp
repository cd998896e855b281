#include <gmock/gmock.h>

#include <array>

#include "base/testing.h"
#include "provider/aws/node/home.h"
#include "provider/aws/node/identity.h"
#include "provider/aws/node/metadata_guard.h"
#include "provider/aws/node/mount_table.h"
#include "provider/aws/node/traits.h"
#include "provider/aws/node/units.h"
#include "provider/aws/node/volume.h"

namespace neap::provider::aws {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

TEST(AwsUnits, AgentSparesDaemonsAndIsNotOrderedAfterCloudFinal) {
  EXPECT_THAT(agent_unit(), AllOf(HasSubstr("KillMode=process\n"), HasSubstr("WantedBy=multi-user.target\n"),
                                  HasSubstr("+console\n"), Not(HasSubstr("cloud-final"))));
}

TEST(AwsUnits, ServicesRestartForEverAndAreNotEnabled) {
  EXPECT_THAT(service_unit({.name = "munged", .user = "munge"}),
              AllOf(HasSubstr("User=munge\n"), HasSubstr("Restart=always\n"), HasSubstr("StartLimitInterval=0\n"),
                    Not(HasSubstr("[Install]")), Not(HasSubstr("KillMode"))));
  EXPECT_THAT(service_unit({.name = "slurmd"}),
              AllOf(HasSubstr("KillMode=process\n"), HasSubstr("Delegate=yes\n"), Not(HasSubstr("User="))));
}

TEST(AwsUnits, LauncherPassesAnyTextOn) {
  const std::string odd = "it's $HOME %n \"x\"\n\\";
  const std::string script = launcher(
      {.name = "x", .argv = {"sh", "-c", R"(printf '%s|%s' "$0" "$VALUE")", odd}, .environment = {{"VALUE", odd}}});
  EXPECT_TRUE(script.starts_with("exec >>"));
  EXPECT_EQ(output_of({.argv = {"sh", "-c", script.substr(script.find('\n'))}}, 30s), odd + "|" + odd);
}

TEST(AwsUnits, ReadsAnExit) {
  EXPECT_FALSE(exit_in(""));
  EXPECT_FALSE(exit_in("ExecMainCode=0\nExecMainStatus=0\nSubState=dead\n"));
  EXPECT_FALSE(exit_in("ExecMainCode=1\nExecMainStatus=1\nSubState=running\n"));
  EXPECT_EQ(exit_in("ExecMainCode=1\nExecMainStatus=3\nSubState=auto-restart\n").value().status, 3);
  EXPECT_EQ(exit_in("ExecMainCode=2\nExecMainStatus=9\nSubState=auto-restart\n").value().status, 137);
}

TEST(AwsVolume, HasANameOnNitroAndOnXen) {
  EXPECT_THAT(device_names("vol-0ab"),
              ElementsAre("/dev/disk/by-id/nvme-Amazon_Elastic_Block_Store_vol0ab", "/dev/sdn", "/dev/xvdn"));
}

TEST(AwsVolume, IsBlankOnlyWithoutDoubt) {
  EXPECT_EQ(content_from_probe({.exit = {2}}, "d"), VolumeContent::blank);
  EXPECT_EQ(content_from_probe({.out = "DEVNAME=d\nTYPE=ext4\n"}, "d"), VolumeContent::ext4);
  const std::vector<Output> doubtful{{},
                                     {.out = "TYPE=xfs\n"},
                                     {.out = "PTTYPE=gpt\n"},
                                     {.exit = {8}},
                                     {.exit = {2}, .err = "error: d: Input/output error"},
                                     {.exit = {2, true}}};
  for (const auto& probe : doubtful) EXPECT_FALSE(content_from_probe(probe, "d")) << probe.out << probe.err;
}

TEST(AwsHome, IsExportedToEachNetworkUnderOneId) {
  EXPECT_EQ(render_exports(std::array<std::string_view, 2>{"10.0.0.0/16", "100.64.0.0/20"}),
            "/home 10.0.0.0/16(rw,sync,no_root_squash,no_subtree_check,fsid=6830)"
            " 100.64.0.0/20(rw,sync,no_root_squash,no_subtree_check,fsid=6830)\n");
}

TEST(AwsHome, TopmostMountCounts) {
  constexpr auto table = "/dev/a /home xfs rw 0 0\nh:/home /home nfs4 rw 0 0\n/dev/b /home/x ext4 rw 0 0\n";
  EXPECT_EQ(type_mounted_at(table, "/home"), "nfs4");
  EXPECT_EQ(type_mounted_at(table, "/hom"), std::nullopt);
}

TEST(AwsMetadataGuard, FollowsTheEndpoint) {
  EXPECT_EQ(parse_metadata_endpoint(""), MetadataEndpoint{});
  EXPECT_EQ(parse_metadata_endpoint("http://10.0.0.1:81/"), (MetadataEndpoint{"10.0.0.1", 81}));
  for (const char* url : {"http://[fd00::1]", "http://name", "10.0.0.1", "http://10.0.0.1:x", "http://"}) {
    EXPECT_FALSE(parse_metadata_endpoint(url)) << url;
  }
}

TEST(AwsMetadataGuard, RejectsAllButTheAdmitted) {
  const std::array<uid_t, 3> users{0, 401, 0};
  EXPECT_THAT(nft_rules({"10.0.0.1", 81}, users), HasSubstr("10.0.0.1 tcp dport 81 meta skuid != { 0, 401 } reject\n"));
  EXPECT_THAT(iptables_rules(users), AllOf(HasSubstr("--uid-owner 401 -j RETURN\n"), HasSubstr("-j REJECT\nCOMMIT\n")));
}

TEST(AwsTraits, NeedBothControllers) {
  const ScratchDirectory root;
  const Path cgroups = root.path() / "sys/fs/cgroup";
  EXPECT_FALSE(read_traits(root.path()).has_cgroups);
  for (const char* name : {"cpuset/tasks", "memory/tasks"}) ASSERT_OK(make_directory(cgroups / name));
  EXPECT_TRUE(read_traits(root.path()).has_cgroups);
  ASSERT_OK(write_atomically(cgroups / "cgroup.controllers", "cpu memory\n"));
  EXPECT_FALSE(read_traits(root.path()).has_cgroups);
  ASSERT_OK(write_atomically(cgroups / "cgroup.controllers", "cpuset cpu memory\n"));
  EXPECT_TRUE(read_traits(root.path()).has_cgroups);

  EXPECT_TRUE(read_traits(root.path()).has_own_hardware);
  ASSERT_OK(make_directory(root.path() / "run/systemd/container"));
  EXPECT_FALSE(read_traits(root.path()).has_own_hardware);
}

TEST(AwsIdentity, ComesFromTheDocument) {
  const auto identity = parse_identity(R"({"accountId":"1","instanceId":"i-1","privateIp":"10.0.0.4","region":"r"})");
  ASSERT_OK(identity);
  EXPECT_EQ(identity->node.address, Address("10.0.0.4"));
  for (const char* text : {"", "[]", R"({"instanceId":1})"}) EXPECT_FALSE(parse_identity(text)) << text;
}

}  // namespace
}  // namespace neap::provider::aws
