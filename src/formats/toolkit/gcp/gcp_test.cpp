#include "base/text.h"
#include "formats/toolkit/testing.h"

namespace neap::formats::toolkit {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;
using testing::Not;

const std::string families = "projects/schedmd-slurm-public/global/images/family/";
const std::string subnetwork = "projects/p/regions/r/subnetworks/lab-primary-subnet";

Reading on_gcp(Sketch sketch, const Extras& extras = {}) {
  sketch.vars = "deployment_name: lab, " + sketch.vars;
  Reading reading = read_soundly(sketch.text(), with_shapes(extras));
  EXPECT_EQ(errors_in(reading), "");
  return reading;
}

const GcpMachine& compute_of(const Reading& reading) {
  return reading.spec.value().scheduling.partitions.at(0).nodesets.at(0).machine.gcp;
}

std::vector<std::string> messages_of(const Reading& reading, std::string_view code) {
  std::vector<std::string> messages;
  for (const Finding& finding : reading.findings) {
    if (finding.code == code) messages.push_back(finding.message);
  }
  return messages;
}

TEST(BlueprintsOnGcp, HaveTheToolkitsDefaults) {
  const Reading reading = on_gcp({});
  EXPECT_THAT(problems_in(reading), testing::IsEmpty());
  const GcpSettings& gcp = reading.spec.value().gcp;
  EXPECT_EQ(std::tie(gcp.project, gcp.region), std::tuple("p", "r"));
  EXPECT_THAT(gcp.networks, ElementsAre(GcpNetwork{.name = "lab-net",
                                                   .mtu = 8896,
                                                   .routing_mode = "GLOBAL",
                                                   .subnets = {{"lab-primary-subnet", "r", "10.0.0.0/24"}},
                                                   .has_nat = true,
                                                   .nat_addresses = 2}));
  EXPECT_THAT(gcp.firewalls, ElementsAre(Field(&GcpFirewall::source_ranges, ElementsAre("10.0.0.0/9")),
                                         Field(&GcpFirewall::source_ranges, ElementsAre("35.235.240.0/20"))));
  const GcpMachine& node = compute_of(reading);
  EXPECT_EQ(node.image, families + "slurm-gcp-6-12-hpc-rocky-linux-8");
  EXPECT_THAT(node.interfaces, ElementsAre(GcpInterface{.subnetwork = subnetwork}));
  EXPECT_EQ(std::tie(node.boot.type, node.boot.size_gb, node.threads_per_core, node.is_compact),
            std::tuple("pd-standard", 50, 1, true));
  EXPECT_EQ(node.metadata.at("enable-oslogin"), "TRUE");
  const GcpMachine& head = reading.spec->head.gcp;
  EXPECT_EQ(std::tie(head.boot.type, head.on_host_maintenance, head.is_compact),
            std::tuple("pd-ssd", "MIGRATE", false));
}

TEST(BlueprintsOnGcp, GiveAFilestoreTheDefaultTierThatFitsItsSize) {
  const Reading reading = on_gcp({.more = filestore("new", "/a") + filestore("old", "/b, size_gb: 1024")});
  EXPECT_THAT(reading.spec.value().gcp.stores,
              ElementsAre(Field(&GcpStore::tier, "BASIC_SSD"), Field(&GcpStore::tier, "BASIC_HDD")));
}

TEST(BlueprintsOnGcp, ReplaceARetiredFamilyWithOneWarning) {
  const Reading reading =
      on_gcp({.vars = "instance_image: {project: schedmd-slurm-public, family: slurm-gcp-5-7-ubuntu-2004-lts}"});
  EXPECT_THAT(compute_of(reading).image, testing::StartsWith(families + "slurm-gcp-6-11-ubuntu-2204"));
  EXPECT_THAT(messages_of(reading, "retired_image"), ElementsAre(HasSubstr("slurm-gcp-5-7-ubuntu-2004-lts")));
  const Reading own = on_gcp({.nodeset = "instance_image: {project: mine, family: my-centos-7}"});
  EXPECT_EQ(compute_of(own).image, "projects/mine/global/images/family/my-centos-7");
}

TEST(BlueprintsOnGcp, MountThroughTheAgentWhatHasNoAddressYet) {
  const Reading reading =
      on_gcp({.more = filestore("fs", "/a") + filestore("all", "/home") + script("s", "'$(fs.mount_runner)'"),
              .nodeset_uses = "s",
              .controller_uses = "all"});
  EXPECT_THAT(reading.spec.value().mounts,
              ElementsAre(Field(&Mount::gcp, GcpShare{"nfs", "all", "", "/nfsshare", "defaults,_netdev"})));
  EXPECT_EQ(reading.spec->gcp.stores.size(), 2);
  EXPECT_THAT(reading.generated.at("N_1.startup_script"), HasSubstr("/opt/neap/bin/neap internal gcp-mount nfs fs "));
}

TEST(BlueprintsOnGcp, NameASettingWithoutEffectUnlessItAsksForNothing) {
  EXPECT_THAT(messages_of(on_gcp({.nodeset = "dws_flex: {enabled: true}"}), "unsupported"),
              ElementsAre(HasSubstr("N_1.dws_flex")));
  EXPECT_THAT(messages_of(on_gcp({.nodeset = "project_id: other"}), "unsupported"), ElementsAre(HasSubstr("differs")));
  EXPECT_THAT(
      problems_in(on_gcp({.nodeset = "dws_flex: {enabled: false}", .controller = "enable_default_mounts: true"})),
      testing::IsEmpty());
}

TEST(BlueprintsOnGcp, TakeOverWhatATemplateAddsToSlurmConf) {
  const Sketch sketch{.controller =
                          "slurm_conf_tpl: modules/scheduler/schedmd-slurm-gcp-v6-controller/etc/htc-slurm.conf.tpl"};
  EXPECT_THAT(on_gcp(sketch).spec.value().scheduling.settings, Contains(SlurmSettings{{"MaxJobCount", "500000"}}));

  const Reading edited = on_gcp(sketch, {.read_file = [](const std::string&) -> Result<std::string> {
                                  return "SlurmdPidFile=/x\r\nMaxJobCount = 7 # few\r\nSlurmUser=me\r\n# DO NOT MODIFY "
                                         "SECTION BELOW\r\n{hosts}\r\n"
                                         "# DO NOT MODIFY SECTION ABOVE\r\nKillWait=9\r\n";
                                }});
  EXPECT_THAT(edited.spec.value().scheduling.settings,
              ElementsAre(testing::_, SlurmSettings{{"MaxJobCount", "7"}}, SlurmSettings{{"KillWait", "9"}}));
  EXPECT_THAT(messages_of(edited, "unsupported"), ElementsAre(HasSubstr("SlurmUser=me")));
  EXPECT_THAT(messages_of(on_gcp({.controller = "slurm_conf_tpl: mine.tpl"}), "missing_script"),
              Not(testing::IsEmpty()));
}

}  // namespace
}  // namespace neap::formats::toolkit
