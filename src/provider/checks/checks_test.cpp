#include <gmock/gmock.h>
#include <unistd.h>

#include "provider/checks/kernel_modules.h"
#include "provider/checks/mount_failure.h"
#include "provider/checks/node_checks.h"
#include "provider/cloud/guest/shares.h"

namespace neap::provider {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

const Share lustre{
    .path = "/fsx", .fs_type = "lustre", .server = "fs.example", .remote = "/abc", .server_version = "2.15"};
const Share nfs{.path = "/data", .fs_type = "nfs", .server = "10.0.0.9", .remote = "/vol"};

Drivers whole_image() {
  return {.kernel = "6.1.0-9",
          .modules = {{"lustre", {true}}, {"efa", {true}}, {"nvidia", {true}}, {"nfs", {true}}},
          .programs = {"mount.lustre", "mount.nfs"},
          .lustre_version = "2.15"};
}

std::vector<std::string> codes_of(const std::vector<Error>& errors) {
  std::vector<std::string> codes;
  codes.reserve(errors.size());
  for (const Error& error : errors) codes.push_back(error.code);
  return codes;
}

class ImageTree : public testing::Test {
 protected:
  ~ImageTree() override { std::ignore = remove_tree(root); }
  void put(const Path& path, std::string_view content) const {
    ASSERT_TRUE(make_directory((root / path).parent_path()));
    ASSERT_TRUE(write_atomically(root / path, content));
  }
  const Path root = Path(testing::TempDir()) / fmt::format("neap-image-{}", getpid());
};

TEST_F(ImageTree, AKernelHasWhatModprobeWouldFind) {
  put("lib/modules/indexed/modules.dep", "extra/lnet.ko.xz:\nweak-updates/lustre.ko.xz: extra/lnet.ko.xz\n");
  put("lib/modules/built-in/modules.builtin", "kernel/fs/lustre.ko\n");
  put("lib/modules/bare/extra/fs/lustre.ko", "");
  put("lib/modules/neighbours/modules.dep", "extra/lustre_extra.ko: extra/lustre.ko\nextra/mylustre.ko:\n");
  put("lib/modules/unindexed/modules.dep", "");
  put("lib/modules/unindexed/extra/lustre.ko", "");
  EXPECT_THAT(kernels_with("lustre", root), ElementsAre("bare", "built-in", "indexed"));
}

TEST_F(ImageTree, OnlyOnlineProcessorsCount) {
  for (const auto& [cpu, siblings] : {std::pair(0, "0,2"), {1, "1"}, {2, "0,2"}, {3, ""}}) {
    const Path directory = fmt::format("sys/devices/system/cpu/cpu{}", cpu);
    put(directory / "topology/thread_siblings_list", siblings);
    if (cpu > 0) put(directory / "online", cpu == 3 ? "0\n" : "1\n");
  }
  put("sys/devices/system/cpu/cpufreq/boost", "");
  put("proc/meminfo", "MemTotal:        3891200 kB\nMemFree: 1 kB\n");
  put("sys/class/infiniband/mlx5_0/device/vendor", "");
  put("sys/class/infiniband/rdmap0s6/device/vendor", "");
  ASSERT_TRUE(make_symlink("../bus/pci/drivers/efa", root / "sys/class/infiniband/rdmap0s6/device/driver"));
  const Hardware found = read_hardware(false, root);
  EXPECT_EQ(std::tuple(found.cpus, found.cores, found.memory_mib, found.efa_devices), std::tuple(3, 2, 3800, 1));
}

TEST(NodeChecks, AMissingModuleNamesTheKernelsThatHaveOne) {
  Drivers drivers = whole_image();
  EXPECT_THAT(judge_client(lustre, drivers), IsEmpty());
  drivers.modules["lustre"] = {.kernels = {"6.1.0-7", "6.1.0-8"}};
  const auto errors = judge_client(lustre, drivers);
  ASSERT_THAT(codes_of(errors), ElementsAre("no_kernel_module"));
  EXPECT_THAT(errors[0].cause, AllOf(HasSubstr("6.1.0-9 has no lustre"), HasSubstr("6.1.0-7 and 6.1.0-8")));
  EXPECT_THAT(errors[0].fix, HasSubstr("boot 6.1.0-8"));
  EXPECT_THAT(judge_client(nfs, drivers), IsEmpty());
  drivers.programs.clear();
  EXPECT_THAT(codes_of(judge_client(lustre, drivers)), ElementsAre("no_kernel_module", "no_client_tools"));
}

TEST(NodeChecks, LustreReleasesMatchAsFsxSays) {
  for (const auto& [client, server, matches] : {std::tuple("2.15", "2.10", false),
                                                {"2.10", "2.15", false},
                                                {"2.12", "2.10", true},
                                                {"2.12", "2.15", true},
                                                {"2.15", "2.12", true},
                                                {"2.10", "2.12", true},
                                                {"", "2.10", true},
                                                {"2.15", "", true}}) {
    Drivers drivers = whole_image();
    drivers.lustre_version = client;
    Share share = lustre;
    share.server_version = server;
    EXPECT_EQ(judge_client(share, drivers).empty(), matches) << client << " " << server;
  }
  EXPECT_EQ(release_in("lustre: 2.12.8_198_gde6dd89\n"), "2.12");
}

TEST(NodeChecks, AMachineThatHasLessThanItAdvertises) {
  const NodeNeeds needs{.efa = true, .gpus = 4, .counts_hardware = true, .cpus = 48, .cores = 48, .memory_mib = 1000};
  const Hardware whole{.cpus = 96, .cores = 48, .memory_mib = 750, .efa_devices = 1, .gpus = 4};
  EXPECT_THAT(judge_machine(needs, whole_image(), whole), IsEmpty());
  const std::pair<std::string, void (*)(Hardware&, Drivers&)> cases[] = {
      {"too_few_cpus", [](Hardware& has, Drivers&) { has.cpus = 47; }},
      {"too_few_cpus", [](Hardware& has, Drivers&) { has.cores = 24; }},
      {"too_little_memory", [](Hardware& has, Drivers&) { has.memory_mib = 749; }},
      {"no_efa_device", [](Hardware& has, Drivers&) { has.efa_devices = 0; }},
      {"too_few_gpus", [](Hardware& has, Drivers&) { has.gpus = 3; }},
      {"gpu_driver_failed", [](Hardware& has, Drivers&) { has.gpus = fail("", "version mismatch"); }},
      {"no_kernel_module", [](Hardware&, Drivers& image) { image.modules["efa"] = {}; }},
      {"no_kernel_module", [](Hardware&, Drivers& image) { image.modules["nvidia"] = {}; }},
  };
  for (const auto& [code, spoil] : cases) {
    Hardware hardware = whole;
    Drivers drivers = whole_image();
    spoil(hardware, drivers);
    EXPECT_THAT(codes_of(judge_machine(needs, drivers, hardware)), ElementsAre(code));
  }
}

TEST(NodeChecks, NeedsAreWhatSlurmIsTold) {
  const Shape shape{.vcpus = 8, .threads_per_core = 2, .memory_mib = 1000, .gpus = 1};
  const Nodeset nodeset{.name = "c", .multithreading = false, .settings = {{"realmemory", "700"}}, .shape = shape};
  const NodeConfig config{.shape = shape,
                          .scheduling = {.partitions = {{.name = "q", .nodesets = {nodeset}}}},
                          .group = GroupName("q/c"),
                          .sizing = sizing_of(nodeset)};
  const NodeNeeds needs = needs_of(config, {}, {.has_own_hardware = true, .has_own_drivers = true});
  EXPECT_EQ(std::tuple(needs.cpus, needs.cores, needs.memory_mib, needs.gpus), std::tuple(4, 4, 700, 1));
  EXPECT_THAT(check_node(needs_of(config, {}, {})), IsEmpty()) << "a local node only claims its size";
}

TEST(MountFailure, EachCauseIsToldApart) {
  Drivers without_nfs = whole_image();
  without_nfs.modules["nfs"] = {};
  const std::tuple<Share, MountEvidence, std::string, std::string> cases[] = {
      {lustre, {.reach = Reach::no_name}, "no_dns_answer", "for fs.example"},
      {lustre, {.reach = Reach::silent}, "port_blocked", "silent on TCP port 988"},
      {nfs, {.reach = Reach::refused}, "port_blocked", "refuses TCP port 2049"},
      {lustre,
       {.said = "failed: No such file or directory\nIs the filesystem name correct?"},
       "wrong_mount_name",
       "name abc"},
      {nfs, {.said = "mount.nfs: access denied by server while mounting"}, "wrong_mount_name", "export /vol"},
      {nfs, {.said = "mount.nfs: No such device", .drivers = without_nfs}, "no_kernel_module", "no nfs module"},
      {nfs, {.said = "an incorrect mount option was specified"}, "mount_failed", "incorrect mount option"},
  };
  for (auto [share, evidence, code, words] : cases) {
    evidence.server = server_of(share);
    const Error error = explain_mount(share, evidence, aws_barriers);
    EXPECT_EQ(error.code, code);
    EXPECT_THAT(error.cause, HasSubstr(words));
  }
}

TEST(MountCommand, EachClientGetsItsOwnForm) {
  EXPECT_THAT(mount_command({.path = "/b", .fs_type = "gcsfuse", .server = "b"}).argv,
              ElementsAre("mount", "-t", "gcsfuse", "-o", "defaults,allow_other", "b", "/b"));
  EXPECT_EQ(mount_command(lustre).argv[5], "fs.example@tcp:/abc");
  EXPECT_EQ(mount_command({.fs_type = "lustre", .server = "10.0.0.2@tcp0", .remote = "/x"}).argv[5],
            "10.0.0.2@tcp0:/x");
  EXPECT_EQ(server_of({.fs_type = "efs", .server = "fs-1", .options = "tls,mounttargetip=10.0.0.7"}).host, "10.0.0.7");
  EXPECT_EQ(server_of({.fs_type = "nfs", .options = "ro,port=20490"}).port, 20490);
  EXPECT_EQ(server_of(lustre, 6988).port, 6988);
}

}  // namespace
}  // namespace neap::provider
