#include "agent/conventions.h"

#include <algorithm>

#include "base/testing.h"

namespace neap::agent {
namespace {

const Surroundings debian{.slurm = {"/usr", "/etc/slurm"},
                          .head = Address("10.0.0.5"),
                          .has_cloud_dns = true,
                          .cpus = 2,
                          .shared_root = "/home/.neap"};

std::optional<Fixture> fixture_at(const Path& path, const NodeConfig& config, const Surroundings& around = debian) {
  const auto all = fixtures_for(config, around);
  const auto found = std::ranges::find(all, path, &Fixture::path);
  return found == all.end() ? std::nullopt : std::optional(*found);
}

TEST(Conventions, AShellReadsCfnconfigWhateverItsValuesHold) {
  const NodeConfig config{.cluster = ClusterName("lab"),
                          .user = "ubuntu",
                          .machine = {.actions = {.on_start = {{.source = "it's $(here).sh"}}}, .scratch = "/scratch"},
                          .shape = {.vcpus = 8, .threads_per_core = 2},
                          .mounts = {{.path = "/a", .kind = "ebs"}, {.path = "/b", .kind = "efs"}},
                          .group = GroupName("gpu/big"),
                          .sizing = {{"multithreading", "no"}}};
  const std::string text = fixture_at("/etc/parallelcluster/cfnconfig", config).value().content.value();
  const std::string show =
      "echo $stack_name $cfn_node_type $cfn_cluster_user $cfn_instance_slots $cfn_ebs_shared_dirs $cfn_head_node "
      "$cfn_scheduler_queue_name $cfn_preinstall $cfn_postinstall ${#cfn_preinstall_args[@]}";
  EXPECT_EQ(output_of({.argv = {"bash", "-c", text + show}}, 30s).value(),
            "lab ComputeFleet ubuntu 4 /a ip-10-0-0-5 gpu it's $(here).sh NONE 0\n");
}

TEST(Conventions, SlurmIsLinkedOnlyFromWhereItIsNot) {
  EXPECT_EQ(fixture_at("/opt/slurm/etc", {}).value().target, "/etc/slurm");
  EXPECT_FALSE(fixture_at("/opt/slurm/sbin", {}));
  EXPECT_FALSE(fixture_at("/opt/slurm/etc", {}, {.slurm = {"/opt/slurm", "/opt/slurm/etc"}}));
  EXPECT_EQ(fixture_at("/usr/local/etc/slurm", {.conventions = Conventions::toolkit}).value().target, "/etc/slurm");
}

TEST(Conventions, OnlyTheHeadMakesWhatIsSharedAndStorageTakesItsPlace) {
  NodeConfig config{.conventions = Conventions::toolkit};
  EXPECT_EQ(fixture_at("/opt/apps", config).value().target, "/home/.neap/apps");
  EXPECT_FALSE(fixture_at("/home/.neap/apps", config));
  config.role = Role::head;
  EXPECT_TRUE(fixture_at("/home/.neap/apps", config));
  config.mounts = {{.path = "/opt/apps"}};
  EXPECT_FALSE(fixture_at("/opt/apps", config));
}

TEST(Conventions, ALinkReplacesAnEmptyDirectoryAndNothingElse) {
  const ScratchDirectory root;
  ASSERT_OK(make_directory(root.path() / "empty"));
  ASSERT_OK(make_directory(root.path() / "full/of"));
  for (const char* name : {"/empty", "/full", "/new/link", "/new/link"})
    ASSERT_OK(install_fixture({.path = name, .target = "/elsewhere"}, root.path()));
  EXPECT_EQ(read_symlink(root.path() / "empty"), "/elsewhere");
  EXPECT_EQ(read_symlink(root.path() / "new/link"), "/elsewhere");
  EXPECT_TRUE(path_exists(root.path() / "full/of"));
}

TEST(Conventions, AnActionSeesItsOwnAddressAndArguments) {
  const Script script{.source = "s3://b/x.sh", .args = {"a b", "c"}};
  EXPECT_EQ(action_environment({}, "OnNodeConfigured", script),
            (Environment{{"cfn_postinstall", "\"s3://b/x.sh\""}, {"cfn_postinstall_args", "(\"a b\" \"c\")"}}));
  EXPECT_TRUE(action_environment({.conventions = Conventions::toolkit}, "OnNodeConfigured", script).empty());
}

}  // namespace
}  // namespace neap::agent
