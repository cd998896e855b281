#include <gmock/gmock.h>

#include <array>

#include "base/testing.h"
#include "provider/cloud/guest/home.h"
#include "provider/cloud/guest/mount_table.h"
#include "provider/cloud/guest/traits.h"
#include "provider/cloud/guest/units.h"
#include "provider/cloud/guest/volume.h"

namespace neap::provider {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

TEST(GuestUnits, AgentSparesDaemonsAndIsNotOrderedAfterCloudFinal) {
  EXPECT_THAT(agent_unit(), AllOf(HasSubstr("KillMode=process\n"), HasSubstr("WantedBy=multi-user.target\n"),
                                  HasSubstr("+console\n"), Not(HasSubstr("cloud-final"))));
}

TEST(GuestUnits, ServicesRestartForEverAndAreNotEnabled) {
  EXPECT_THAT(service_unit({.name = "munged", .user = "munge"}),
              AllOf(HasSubstr("User=munge\n"), HasSubstr("Restart=always\n"), HasSubstr("StartLimitInterval=0\n"),
                    Not(HasSubstr("[Install]")), Not(HasSubstr("KillMode"))));
  EXPECT_THAT(service_unit({.name = "slurmd"}),
              AllOf(HasSubstr("KillMode=process\n"), HasSubstr("Delegate=yes\n"), Not(HasSubstr("User="))));
}

TEST(GuestUnits, LauncherPassesAnyTextOn) {
  const std::string odd = "it's $HOME %n \"x\"\n\\";
  const std::string script = launcher(
      {.name = "x", .argv = {"sh", "-c", R"(printf '%s|%s' "$0" "$VALUE")", odd}, .environment = {{"VALUE", odd}}});
  EXPECT_TRUE(script.starts_with("exec >>"));
  EXPECT_EQ(output_of({.argv = {"sh", "-c", script.substr(script.find('\n'))}}, 30s), odd + "|" + odd);
}

TEST(GuestUnits, ReadsAnExit) {
  EXPECT_FALSE(exit_in(""));
  EXPECT_FALSE(exit_in("ExecMainCode=0\nExecMainStatus=0\nSubState=dead\n"));
  EXPECT_FALSE(exit_in("ExecMainCode=1\nExecMainStatus=1\nSubState=running\n"));
  EXPECT_EQ(exit_in("ExecMainCode=1\nExecMainStatus=3\nSubState=auto-restart\n").value().status, 3);
  EXPECT_EQ(exit_in("ExecMainCode=2\nExecMainStatus=9\nSubState=auto-restart\n").value().status, 137);
}

TEST(GuestVolume, IsBlankOnlyWithoutDoubt) {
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

TEST(GuestHome, IsExportedToEachNetworkUnderOneId) {
  EXPECT_EQ(render_exports(std::array<std::string_view, 2>{"10.0.0.0/16", "100.64.0.0/20"}),
            "/home 10.0.0.0/16(rw,sync,no_root_squash,no_subtree_check,fsid=6830)"
            " 100.64.0.0/20(rw,sync,no_root_squash,no_subtree_check,fsid=6830)\n");
}

TEST(GuestHome, TopmostMountCounts) {
  constexpr auto table = "/dev/a /home xfs rw 0 0\nh:/home /home nfs4 rw 0 0\n/dev/b /home/x ext4 rw 0 0\n";
  EXPECT_EQ(type_mounted_at(table, "/home"), "nfs4");
  EXPECT_EQ(type_mounted_at(table, "/hom"), std::nullopt);
}

TEST(GuestTraits, NeedBothControllers) {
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

}  // namespace
}  // namespace neap::provider
