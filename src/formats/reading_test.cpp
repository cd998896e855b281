#include "formats/report.h"
#include "formats/testing.h"

namespace neap::formats {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

// A small valid file, with room for more lines at each level.
struct File {
  std::string top;
  std::string head;
  std::string slurm;
  std::string queue;
  std::string resource;
  std::string os = "alinux2023";
  std::string subnet = "subnet-12345678";
  std::string queue_name = "q";
  std::string resource_name = "c";
  std::string type = "InstanceType: c5.large";

  std::string text() const {
    return fmt::format(R"(Image:
  Os: {}
HeadNode:
  InstanceType: t3.small
  Networking:
    SubnetId: {}
  {}
Scheduling:
  Scheduler: slurm
  SlurmSettings: {{{}}}
  SlurmQueues:
    - Name: {}
      Networking: {{SubnetIds: [subnet-12345678]}}
      ComputeResources:
        - Name: {}
          {}
          {}
      {}
{}
)",
                       os, subnet, head, slurm, queue_name, resource_name, type, resource, queue, top);
  }
};

Reading read(const File& file, std::optional<ProviderKind> provider = ProviderKind::local) {
  return read_cluster("f.yaml", file.text(), provider);
}

Spec spec_of(const File& file) {
  const Reading reading = read(file);
  EXPECT_TRUE(reading.spec) << problems_in(reading).front().message;
  return reading.spec.value();
}

std::string pool(std::string_view name) {
  return fmt::format(
      "LoginNodes: {{Pools: [{{Name: {}, Count: 2, InstanceType: t3.small, Networking: {{SubnetIds: "
      "[subnet-12345678]}}}}]}}",
      name);
}

std::string storage(std::string_view dir, std::string_view more = "") {
  return fmt::format("SharedStorage:\n- {{Name: a, StorageType: Ebs, MountDir: {}}}\n{}", dir, more);
}

std::string on_start(std::string_view action) { return fmt::format("CustomActions: {{OnNodeStart: {{{}}}}}", action); }

struct Case {
  File file;
  std::string code;
  int line;
  std::string words;  // in the message or the fix
};

void expect_each_alone(Severity severity, const std::vector<Case>& cases) {
  for (const Case& c : cases) {
    SCOPED_TRACE(c.file.text());
    const Reading reading = read(c.file);
    EXPECT_EQ(reading.spec.has_value(), severity != Severity::error);
    const auto problems = problems_in(reading);
    EXPECT_EQ(problems.size(), 1);
    for (const Finding& problem : problems) {
      EXPECT_EQ(problem.code, c.code);
      EXPECT_EQ(problem.severity, severity);
      EXPECT_EQ(problem.place->line, c.line);
      EXPECT_THAT(problem.message + "; " + problem.fix, HasSubstr(c.words));
    }
  }
}

TEST(Reading, FillsInDefaults) {
  const Nodeset nodeset{.name = "c",
                        .machine = {.instance_types = {"c5.large"}, .scratch = "/scratch"},
                        .static_nodes = {"q-st-c-", 1, 0, 1, {"static", "c5.large", "c"}},
                        .dynamic_nodes = {"q-dy-c-", 1, 10, 1000, {"dynamic", "c5.large", "c"}}};
  const Spec want{
      .user = "ec2-user",
      .head = {.instance_types = {"t3.small"}, .scratch = "/scratch"},
      .scheduling = {.partitions = {{.name = "q", .is_default = true, .nodesets = {nodeset}}}, .idle_time = 10min}};
  EXPECT_EQ(spec_of({}), want);
  EXPECT_EQ(read({}).format, "parallelcluster");
}

TEST(Reading, TranslatesComputeResources) {
  const Spec spec = spec_of({.slurm = "ScaledownIdletime: -1",
                             .resource = "<<: {MinCount: '2', MaxCount: 010, Efa: {Enabled: yes}}",
                             .type = "Instances: [{InstanceType: a.b}, {InstanceType: c.d}]"});
  const Nodeset& nodeset = spec.scheduling.partitions.at(0).nodesets.at(0);
  EXPECT_EQ(nodeset.static_nodes.count, 2);
  EXPECT_EQ(nodeset.dynamic_nodes.count, 6);
  EXPECT_THAT(nodeset.dynamic_nodes.features, ElementsAre("dynamic", "c", "efa"));
  EXPECT_EQ(spec.scheduling.idle_time, std::nullopt);
}

TEST(Reading, KeepsArgumentsAsWrittenAndSaysWhereThingsAre) {
  const Reading reading = read(
      {.top = "Neap: {Local: {Image: root}}",
       .head = on_start("Script: a.sh"),
       .queue = on_start(R"(Sequence: [{Script: a.sh, Args: [010, yes, 1.50, '', "$x\n'"]}, {Script: "s3://b/c"}])")});
  EXPECT_THAT(reading.spec.value().scheduling.partitions.at(0).nodesets.at(0).machine.actions.on_start,
              ElementsAre(Script{"a.sh", {"010", "yes", "1.50", "", "$x\n'"}}, Script{"s3://b/c"}));
  EXPECT_EQ(reading.scripts.at("a.sh").line, 7);
  EXPECT_EQ(reading.instance_types.at("c5.large"), (Place{"f.yaml", 16, 25}));
  EXPECT_EQ(reading.local_image.value().line, 19);
}

TEST(Reading, TheArgumentOverridesTheFilesProvider) {
  const File file{.top = "Neap: {Provider: local}"};
  EXPECT_EQ(read({}, std::nullopt).spec.value().provider, ProviderKind::aws);
  EXPECT_EQ(read(file, std::nullopt).spec.value().provider, ProviderKind::local);
  EXPECT_EQ(read(file, ProviderKind::aws).spec.value().provider, ProviderKind::aws);
  EXPECT_THAT(errors_in(read(file, ProviderKind::gcp)), HasSubstr("cannot run on Google Cloud"));
}

TEST(Reading, TheOsGivesTheUser) {
  for (const auto& [os, user] :
       {std::pair{"ubuntu2404", "ubuntu"}, {"rocky9", "rocky"}, {"rhel9", "ec2-user"}, {"centos7", "centos"}}) {
    EXPECT_EQ(spec_of({.os = os}).user, user);
  }
}

TEST(Reading, DeletesOnlyNewStorageThatTheFileSaysToDelete) {
  const Spec spec = spec_of({.top = storage("a", R"(
- {Name: b, MountDir: /b//c/, StorageType: Efs, EfsSettings: {DeletionPolicy: Delete}}
- {Name: c, MountDir: /c, StorageType: Efs, EfsSettings: {DeletionPolicy: Delete, FileSystemId: fs-12345678}}
- {Name: d, MountDir: /home, StorageType: Ebs, EbsSettings: {DeletionPolicy: Snapshot}})")});
  EXPECT_THAT(spec.mounts, ElementsAre(Mount{"a", "/a", "ebs"}, Mount{"b", "/b/c", "efs", Deletion::remove},
                                       Mount{"c", "/c", "efs"}, Mount{"d", "/home", "ebs"}));
}

TEST(Reading, PassesSlurmSettingsOn) {
  const Spec spec = spec_of(
      {.slurm = "CustomSlurmSettings: [{PrologSlurmctld: /p}, {Flags: [a, b]}, {ResumeTimeout: 5, PartitionName: x}]",
       .queue = "CustomSlurmSettings: {Hidden: YES}"});
  EXPECT_THAT(spec.scheduling.settings,
              ElementsAre(SlurmSettings{{"PrologSlurmctld", "/p"}}, SlurmSettings{{"Flags", "a,b"}},
                          SlurmSettings{{"PartitionName", "x"}, {"ResumeTimeout", "5"}}));
  EXPECT_THAT(spec.scheduling.partitions.at(0).settings, ElementsAre(SlurmSetting{"Hidden", "YES"}));
}

TEST(Reading, LeavesOutOfALocalClusterTheSlurmSettingsThatCannotWorkThere) {
  const Spec spec = spec_of({.slurm = "CustomSlurmSettings: [{ProctrackType: proctrack/cgroup, KillWait: 9}]"});
  EXPECT_THAT(spec.scheduling.settings, ElementsAre(SlurmSettings{{"KillWait", "9"}}));
}

TEST(Reading, NotesTheOutermostKeyThatIsNotRehearsed) {
  std::vector<std::string> subjects;
  for (const Finding& note : read({.head = "Dcv: {Enabled: true}"}).findings) {
    EXPECT_EQ(note.code, "not_rehearsed");
    subjects.push_back(note.message.substr(0, note.message.find(' ')));
  }
  EXPECT_THAT(subjects, ElementsAre("HeadNode.Networking", "HeadNode.Dcv", "Scheduling.SlurmQueues[q].Networking"));
}

TEST(Reading, OnAwsOnlyWhatAsksForSomethingIsUnsupported) {
  const auto subjects = [](const File& file) {
    std::vector<std::string> all;
    for (const Finding& finding : read(file, ProviderKind::aws).findings) {
      all.push_back(fmt::format("{} {}", finding.code, finding.message.substr(0, finding.message.find(' '))));
    }
    return all;
  };
  EXPECT_THAT(subjects({.head = "Dcv: {Enabled: false}"}), testing::IsEmpty());
  EXPECT_THAT(subjects({.top = "Neap: {Provider: local}", .head = "Dcv: {Enabled: true}"}),
              ElementsAre("unsupported HeadNode.Dcv"));
  EXPECT_THAT(
      subjects(
          {.top = storage(
               "/a", "- {Name: b, MountDir: /b, StorageType: Ebs, EbsSettings: {VolumeId: vol-12345678, Size: 50}}")}),
      ElementsAre("no_effect SharedStorage[b].EbsSettings.Size"));
  EXPECT_THAT(subjects({.top = "Tags: [{Key: 'neap:cluster', Value: a}]"}), ElementsAre("reserved_tag the"));
}

TEST(Reading, FindsEveryErrorInOneRun) {
  std::vector<std::string> codes;
  for (const auto& finding : problems_in(
           read({.top = storage("/etc"), .head = "InstanceType: x", .resource = "MinCount: 11", .os = "dos"}))) {
    codes.push_back(finding.code);
  }
  EXPECT_THAT(codes, ElementsAre("bad_value", "duplicate_key", "min_above_max", "reserved_mount_dir"));
}

TEST(Reading, SchemaErrors) {
  expect_each_alone(
      Severity::error,
      {
          {{.resource = "MaxCuont: 3"}, "unknown_key", 17, "did you mean MaxCount?"},
          {{.type = "instancetype: a.b"}, "unknown_key", 16, "did you mean InstanceType?"},
          {{.queue = "MaxCount: 3"},
           "unknown_key",
           18,
           "Scheduling.SlurmQueues[].ComputeResources[]; indent it further"},
          {{.resource = "CapacityType: SPOT"}, "unknown_key", 17, "Scheduling.SlurmQueues[]; indent it less"},
          {{.head = "Region: x"}, "unknown_key", 7, "top level"},
          {{.top = "Neap: {Colour: red}"}, "unknown_key", 19, "FastStart, HoldFailedNodes, Local, Provider"},
          {{.queue = "CapacityType: spot"}, "bad_value", 18, "did you mean SPOT?"},
          {{.top = "Tags: [{Key: a}]"}, "missing_key", 19, "Tags[0] has no Value"},
          {{.resource = "MaxCount: many"}, "wrong_type", 17, "whole number"},
          {{.top = "Tags: {Key: a}"}, "wrong_type", 19, "a list"},
          {{.resource = "MaxCount:"}, "null_value", 17, "no value"},
          {{.resource = "MaxCount: 0"}, "bad_value", 17, "at least 1"},
          {{.resource = "MaxCount: 99999999999999999999"}, "bad_value", 17, "at most"},
          {{.subnet = "subnet-1"}, "bad_value", 6, "a subnet id"},
          {{.subnet = "subnet-XXXXXXXX"}, "placeholder", 6, "a subnet id"},
          {{.subnet = "YOUR_SUBNET"}, "placeholder", 6, "a subnet id"},
          {{.resource = "SchedulableMemory: 1.5 GiB"}, "wrong_type", 17, "write 1536, without a unit"},
          {{.head = "LocalStorage: {RootVolume: {Size: 100GB}}"}, "wrong_type", 7, "write 100, without a unit"},
          {{.head = "LocalStorage: {RootVolume: {Size: 9 goats}}"}, "wrong_type", 7, "whole number"},
          {{.queue = "CustomSlurmSettings:\n      MaxTime: 5"},
           "unknown_key",
           19,
           "further, under CustomSlurmSettings"},
          {{.top = "Neap:\nFastStart: true"}, "unknown_key", 20, "further, under Neap"},
          {{.queue = "InstanceType: c5.large", .type = ""}, "unknown_key", 18, "indent it further"},
          {{.subnet = "${SUBNET}"}, "placeholder", 6, "a subnet id"},
          {{.os = "${OS}"}, "placeholder", 2, "one of"},
          {{.subnet = "<subnet-id>"}, "placeholder", 6, "a subnet id"},
          {{.head = "Ssh: {AllowedIps: 1.2.3.400/8}"}, "bad_value", 7, "IPv4"},
          {{.top = "DevSettings: {InstanceTypesData: '{'}"}, "bad_value", 19, "JSON"},
          {{.type = ""}, "missing_key", 15, "neither"},
          {{.type = "Instances: []"}, "missing_key", 15, "neither"},
          {{.resource = "Instances: [{InstanceType: a.b}]"}, "conflicting_keys", 17, "both"},
          {{.head = on_start("")}, "missing_key", 7, "neither"},
          {{.head = on_start("Script: a, Sequence: [{Script: b}]")}, "conflicting_keys", 7, "both"},
          {{.head = on_start("Args: [a], Sequence: [{Script: b}]")}, "conflicting_keys", 7, "both"},
          {{.head = on_start(R"(Script: a, Args: ["\0"])")}, "bad_value", 7, "NUL"},
      });
}

TEST(Reading, NodeErrors) {
  expect_each_alone(Severity::error,
                    {
                        {{.resource = "MinCount: 11"}, "min_above_max", 17, "default MaxCount of 10"},
                        {{.resource = "MaxCount: 100001"}, "too_many_nodes", 17, "100000"},
                        {{.resource = "SchedulableMemory: 0"}, "bad_value", 17, "memory"},
                        {{.queue = "  - {Name: C, InstanceType: a.b}"}, "duplicate_name", 18, "line 15"},
                        {{.top = pool("q-dy-c")}, "name_collision", 19, "q-dy-c-1"},
                        {{.queue_name = "Default"}, "bad_name", 12, "default"},
                        {{.queue_name = "a b"}, "bad_name", 12, "host name"},
                        {{.resource_name = "a.b"}, "bad_name", 15, "host name"},
                        {{.type = "InstanceType: a,b"}, "bad_value", 16, "instance type"},
                        {{.type = "InstanceType: ${TYPE}"}, "placeholder", 16, "instance type"},
                        {{.type = "Instances: [{InstanceType: a}, {InstanceType: a}]"}, "duplicate_name", 16, "twice"},
                        {{.head = on_start("Script: 'http://a/b'")}, "bad_script_source", 7, "https://"},
                    });
  EXPECT_TRUE(read({.queue_name = std::string(55, 'q')}).spec);
  EXPECT_FALSE(read({.queue_name = std::string(56, 'q')}).spec);
}

TEST(Reading, StorageErrors) {
  expect_each_alone(
      Severity::error,
      {
          {{.top = storage("/")}, "reserved_mount_dir", 20, "reserved"},
          {{.top = storage("proc/x")}, "reserved_mount_dir", 20, "/proc/x"},
          {{.top = storage("/var/lib")}, "reserved_mount_dir", 20, "reserved"},
          {{.top = storage("/opt/./neap/")}, "reserved_mount_dir", 20, "/opt/neap"},
          {{.top = storage("/a/../etc")}, "bad_value", 20, "path"},
          {{.top = storage(R"("/a\nb")")}, "bad_value", 20, "control character"},
          {{.head = "LocalStorage: {EphemeralVolume: {MountDir: /etc}}"}, "reserved_mount_dir", 7, "reserved"},
          {{.top = storage("/a", "- {Name: b, StorageType: Efs, MountDir: a}")}, "duplicate_mount_dir", 21, "[a]"},
          {{.top = storage("/a/b", "- {Name: b, StorageType: Efs, MountDir: /a}")}, "nested_mount_dir", 20, "inside"},
          {{.top = storage("/a", "- {Name: a, StorageType: Efs, MountDir: /b}")}, "duplicate_name", 21, "line 20"},
          {{.top = storage("/a", "- {Name: ../x, StorageType: Efs, MountDir: /b}")}, "bad_name", 21, "storage"},
          {{.top = storage("/a, EfsSettings: {}")}, "storage_mismatch", 20, "EbsSettings"},
          {{.top = storage("/a", "- {Name: b, StorageType: FsxOntap, MountDir: /b}")}, "missing_key", 21, "VolumeId"},
      });
}

TEST(Reading, SlurmSettingErrors) {
  expect_each_alone(
      Severity::error,
      {
          {{.slurm = "CustomSlurmSettings: [{resumeprogram: x}]"}, "reserved_slurm_setting", 10, "resumeprogram"},
          {{.slurm = "CustomSlurmSettings: [{Licenses: b, AuthType: x}]"}, "reserved_slurm_setting", 10, "AuthType"},
          {{.slurm = "CustomSlurmSettings: [{NodeName: a-dy-b}]"}, "bad_name", 10, "-dy-"},
          {{.queue = "CustomSlurmSettings: {Nodes: x}"}, "reserved_slurm_setting", 18, "Nodes"},
          {{.resource = "CustomSlurmSettings: {State: x}"}, "reserved_slurm_setting", 17, "State"},
          {{.queue = "CustomSlurmSettings: {a=b: x}"}, "bad_slurm_setting", 18, "name"},
          {{.queue = R"(CustomSlurmSettings: {A: "x\ny"})"}, "bad_slurm_setting", 18, "control"},
          {{.queue = R"(CustomSlurmSettings: {A: ['x"y']})"}, "bad_slurm_setting", 18, "quote"},
          {{.queue = "CustomSlurmSettings: {A: {b: c}}"}, "wrong_type", 18, "single value"},
          {{.queue = "CustomSlurmSettings: {A: ~}"}, "null_value", 18, "no value"},
          {{.queue = "CustomSlurmSettings: {QOS: 1, qos: 2}"}, "duplicate_key", 18, "case"},
      });
}

TEST(Reading, Warnings) {
  std::string resources;
  for (int i = 0; i < 50; ++i) resources += fmt::format("  - {{Name: c{}, InstanceType: a.b}}\n      ", i);
  expect_each_alone(
      Severity::warning,
      {
          {{.os = "ubuntu2004"}, "parallelcluster_limit", 2, "ubuntu2004"},
          {{.queue_name = "queue_XYZ"}, "parallelcluster_limit", 12, "queue_XYZ"},
          {{.resource_name = std::string(26, 'c')}, "parallelcluster_limit", 15, "25"},
          {{.queue = resources}, "parallelcluster_limit", 67, "51 compute resources"},
          {{.top = storage("/data/")}, "parallelcluster_limit", 20, "/data/"},
          {{.slurm = "CustomSlurmSettings: [{SuspendTime: 5}]"}, "parallelcluster_limit", 10, "SuspendTime"},
          {{.resource = "CustomSlurmSettings: {CPUs: 2}"}, "parallelcluster_limit", 17, "CPUs"},
          {{.subnet = "subnet-xxxxxxxx"}, "placeholder", 6, "looks like a placeholder"},
          {{.head = "LocalStorage: {RootVolume: {Size: 1}}"},
           "aws_limit",
           7,
           "Size is too small for the default of 3000 Iops"},
          {{.top = "Region: <region>"}, "placeholder", 19, "never filled in"},
          {{.head = on_start("Script: 's3://${BUCKET}/a', Args: [$HOME]")}, "placeholder", 7, "BUCKET"},
          {{.type = "CapacityReservationTarget: {CapacityReservationId: cr-1}"}, "unsupported", 16, "reservation"},
          {{.queue = "CustomSlurmSettings: {MaxTme: 5}"}, "unknown_slurm_setting", 18, "did you mean MaxTime?"},
          {{.resource = "MaxCount: 2.5"}, "fraction_dropped", 17, "counts as 2"},
          {{.top = storage("/scratch")}, "scratch_is_shared", 20, "EphemeralVolume"},
          {{.top = storage("/a, EbsSettings: {VolumeId: vol-12345678, DeletionPolicy: Delete}")},
           "existing_storage_kept",
           20,
           "never deletes"},
      });
}

TEST(Reading, NamesEachRuleThatAFileBreaks) {
  const auto shared = [](std::string_view type, std::string_view settings) {
    return File{.top = fmt::format("SharedStorage: [{{Name: a, MountDir: /a, StorageType: {0}, {0}Settings: {{{1}}}}}]",
                                   type, settings)};
  };
  const auto lustre = [&](std::string_view settings) {
    return shared("FsxLustre", fmt::format("StorageCapacity: 1200, {}", settings));
  };
  const auto in_two_zones = [](std::string_view network, std::string_view resource) {
    return File{.queue = fmt::format("\n    - {{Name: r, Networking: {{SubnetIds: [subnet-11111111, subnet-22222222], "
                                     "{}}}, ComputeResources: [{{Name: c, {}}}]}}",
                                     network, resource)};
  };
  const auto directory = [](std::string_view address, std::string_view rest) {
    return File{.top = fmt::format("DirectoryService: {{DomainReadOnlyUser: u, PasswordSecretArn: "
                                   "'arn:a:ssm:b:c:parameter/d', DomainAddr: '{}', {}}}",
                                   address, rest)};
  };
  const std::string flexible = "Instances: [{InstanceType: a.b}]";
  const std::pair<File, std::string> cases[] = {
      {shared("Ebs", "VolumeType: st1"), "EbsVolumeTypeSize"},
      {shared("Ebs", "VolumeType: gp2, Iops: 100"), "EbsVolumeIops"},
      {shared("Ebs", "VolumeType: io1, Size: 10, Iops: 501"), "EbsVolumeIops"},
      {shared("Ebs", "Throughput: 100"), "EbsVolumeThroughput"},
      {shared("Ebs", "Throughput: 751"), "EbsVolumeThroughputIops"},
      {shared("Efs", "KmsKeyId: k"), "KmsKeyIdEncrypted"},
      {shared("Efs", "IamAuthorization: true"), "EfsMountOptions"},
      {shared("Efs", "AccessPointId: fsap-0123456789abcdef0"), "EfsAccessPointOptions"},
      {shared("Efs", "ThroughputMode: provisioned"), "ConfigSchema"},
      {shared("Efs", "FileSystemId: fs-12345678, Encrypted: true"), "ConfigSchema"},
      {shared("FsxLustre", "StorageCapacity: 3600"), "FsxStorageCapacity"},
      {lustre("FileSystemId: fs-0123456789abcdef0"), "ConfigSchema"},
      {lustre("BackupId: backup-12345678"), "ConfigSchema"},
      {lustre("DeploymentType: PERSISTENT_1"), "FsxPersistentOptions"},
      {lustre("DeploymentType: PERSISTENT_2, PerUnitStorageThroughput: 50"), "FsxStorageTypeOptions"},
      {lustre("ExportPath: 's3://x'"), "FsxS3"},
      {lustre("ImportPath: 's3://x', "
              "DataRepositoryAssociations: [{Name: a, DataRepositoryPath: 's3://b', FileSystemPath: /c}]"),
       "FsxDra"},
      {lustre("AutomaticBackupRetentionDays: 1"), "FsxBackupOptions"},
      {{.top = "SharedStorage: [{Name: a, MountDir: /home, StorageType: FileCache, FileCacheSettings: {FileCacheId: "
               "fc-12345678}}]"},
       "SharedFileCacheNotHome"},
      {{.top = storage("/a"), .resource = "MaxCount: 101"}, "SharedEbsPerformanceBottleNeck"},
      {{.head = "LocalStorage: {RootVolume: {Size: 5}}"}, "EbsVolumeIops"},
      {{.head = "SharedStorageEfsSettings: {}"}, "SharedStorageEfsSettings"},
      {in_two_zones("", "InstanceType: a.b"), "SingleInstanceTypeSubnet"},
      {in_two_zones("", flexible + ", Efa: {Enabled: true}"), "EfaMultiAz"},
      {in_two_zones("PlacementGroup: {Enabled: true}", flexible), "MultiAzPlacementGroup"},
      {in_two_zones("SecurityGroups: [sg-12345678]", flexible), "MixedSecurityGroupOverwrite"},
      {{.resource = "Efa: {Enabled: true}"}, "EfaPlacementGroup"},
      {{.resource = "Networking: {PlacementGroup: {Id: a, Name: b}}"}, "PlacementGroupNaming"},
      {{.queue = "AllocationStrategy: capacity-optimized", .type = flexible}, "InstancesAllocationStrategy"},
      {{.queue = "CapacityType: CAPACITY_BLOCK"}, "ComputeResourceSize"},
      {{.resource = "<<: {MinCount: 1, StaticNodePriority: 1000}"}, "SlurmNodePrioritiesWarning"},
      {{.top = "Tags: [{Key: a, Value: b}]", .queue = "Tags: [{Key: a, Value: c}]"}, "ComputeResourceTags"},
      {{.top = "Tags: [{Key: a, Value: b}, {Key: a, Value: c}]"}, "ConfigSchema"},
      {{.top = "Tags: [{Key: 'parallelcluster:x', Value: b}]"}, "ConfigSchema"},
      {{.os = "rocky9"}, "OsCustomAmi"},
      {{.top = "Region: Ireland"}, "Region"},
      {{.top = "Iam: {ResourcePrefix: a/b}"}, "IamResourcePrefix"},
      {{.slurm = "Database: {UserName: u, PasswordSecretArn: 'arn:a:secret', Uri: 'mysql://a'}"}, "DatabaseUri"},
      {directory("ldaps://a", "DomainName: a b"), "DomainName"},
      {directory("ldap://a", "DomainName: 'DC=a,DC=b'"), "DomainAddr"},
      {directory("ldaps://a", "DomainName: a.b, LdapTlsReqCert: never"), "LdapTlsReqCert"},
      {directory("ldaps://a", "DomainName: a.b, AdditionalSssdConfigs: {id_provider: ad}"), "AdditionalSssdConfigs"},
      {{.top = "Monitoring: {DetailedMonitoring: true}"}, "DetailedMonitoring"},
      {{.top =
            R"(DevSettings: {Cookbook: {ExtraChefAttributes: '{"cluster": {"in_place_update_on_fleet_enabled": 3}}'}})"},
       "ExtraChefAttributes"},
  };
  for (const auto& [file, rule] : cases) {
    const Reading reading = read(file);
    EXPECT_TRUE(reading.spec);
    EXPECT_THAT(problems_in(reading),
                ElementsAre(testing::Field(&Finding::message, testing::EndsWith("(" + rule + "Validator)"))))
        << file.text();
  }
}

TEST(Reading, RefusesWhatWouldBeHugeOnceEachResourceHasItsCopy) {
  std::string resources;
  for (int i = 0; i < 100; ++i) resources += fmt::format("  - {{Name: c{}, InstanceType: a.b}}\n      ", i);
  const Reading reading = read({.queue = resources + on_start("Script: a, Args: [" + std::string(1 << 20, 'x') + "]")});
  EXPECT_THAT(errors_in(reading), HasSubstr("exceeds 48 MiB"));
}

TEST(Reading, StopsAfterManyErrors) {
  std::string keys;
  for (int i = 0; i < 2 * most_problems; ++i) keys += fmt::format("x{}: 1\n", i);
  const auto problems = problems_in(read({.top = keys}));
  EXPECT_EQ(problems.size(), most_problems + 1);
  EXPECT_EQ(problems.back().code, "too_many_errors");
}

TEST(Reading, NamesWhatPastingLeftInAFile) {
  EXPECT_THAT(errors_in(read({.resource = "MaxCount:\u00a03"})), HasSubstr("no-break space"));
  EXPECT_THAT(errors_in(read_soundly("```yaml\n" + File{}.text())), HasSubstr("code fence"));
  EXPECT_EQ(spec_of({.top = "# a:\u00a0b\n---"}), spec_of({}));
}

TEST(Reading, ChecksAnImageConfiguration) {
  const auto errors = [](std::string_view more) {
    return errors_in(read_soundly(fmt::format("Build: {{InstanceType: c5.large, ParentImage: ami-1, {}}}", more)));
  };
  EXPECT_EQ(errors("Components: [{Type: script, Value: 's3://a/b'}]"), "");
  EXPECT_THAT(errors("Components: [{Type: arn, Value: 's3://a/b'}]"), HasSubstr("does not fit the Type arn"));
  EXPECT_THAT(errors("Subnet: x"), HasSubstr("Subnet is not a key of Build"));
}

TEST(Reading, SaysWhatAnotherKindOfFileIsOrWhatItLacks) {
  const std::string start = File{}.text().substr(0, File{}.text().find("  SlurmSettings"));
  const std::pair<std::string, std::string> cases[] = {
      {"# old\n[aws]\naws_region_name = x\n\n[cluster default]\n", "parallelcluster_2"},
      {"Scheduling: {Scheduler: awsbatch}", "awsbatch"},
      {"Resources: {}", "not_a_cluster_file"},
      {"some words", "not_a_cluster_file"},
      {start, "no_queues"},
      {start + "  SlurmQueues: []", "no_queues"},
      {start + "  SlurmQueues: [{Name: q, Networking: {SubnetIds: [subnet-12345678]}}]", "no_compute_resources"},
  };
  for (const auto& [text, code] : cases) {
    EXPECT_THAT(problems_in(read_cluster("f", text, {})), ElementsAre(testing::Field(&Finding::code, code))) << text;
  }
}

}  // namespace
}  // namespace neap::formats
