#include "formats/slurm_keys.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "formats/spelling.h"

namespace neap::formats {
namespace {

// Those of any release since 22.05.
constexpr std::string_view global_keys =
    "AccountingStorageBackupHost AccountingStorageEnforce AccountingStorageExternalHost AccountingStorageHost "
    "AccountingStorageLoc AccountingStorageParameters AccountingStoragePass AccountingStoragePort "
    "AccountingStorageTRES AccountingStorageType AccountingStorageUser AccountingStoreFlags AccountingStoreJobComment "
    "AcctGatherEnergyType AcctGatherFilesystemType AcctGatherInfinibandType AcctGatherInterconnectType "
    "AcctGatherNodeFreq AcctGatherProfileType AllowSpecResourcesUsage AuthAltParameters AuthAltTypes AuthInfo AuthType "
    "BackupAddr BackupController BatchStartTimeout BcastExclude BcastParameters BurstBufferParameters BurstBufferType "
    "CertgenParameters CertgenType CertmgrParameters CertmgrType CliFilterParameters CliFilterPlugins ClusterName "
    "CommunicationParameters CompleteWait ControlAddr ControlMachine CoreSpecPlugin CpuFreqDef CpuFreqGovernors "
    "CredType CryptoType DataParserParameters DebugFlags DefCPUPerGPU DefMemPerCPU DefMemPerGPU DefMemPerNode "
    "DefRuntimePlugin DependencyParameters DisableRootJobs DownNodes EioTimeout EnforcePartLimits Epilog EpilogMsgTime "
    "EpilogSlurmctld EpilogTimeout ExtSensorsFreq ExtSensorsType FairShareDampeningFactor FastSchedule "
    "FederationParameters FirstJobId FrontendName GetEnvTimeout GpuFreqDef GresTypes GroupUpdateForce GroupUpdateTime "
    "HashPlugin HealthCheckInterval HealthCheckNodeState HealthCheckProgram HealthCheckTimeout HttpParserType "
    "InactiveLimit InteractiveStepOptions JobAcctGatherFrequency JobAcctGatherParams JobAcctGatherType JobCompHost "
    "JobCompLoc JobCompParams JobCompPass JobCompPassScript JobCompPort JobCompType JobCompUser JobContainerType "
    "JobCredentialPrivateKey JobCredentialPublicCertificate JobFileAppend JobRequeue JobSubmitPlugins KeepAliveTime "
    "KillOnBadExit KillWait LaunchParameters LaunchType LicenseParameters Licenses LogTimeFormat MailDomain MailProg "
    "MaxArraySize MaxBatchRequeue MaxDBDMsgs MaxJobCount MaxJobId MaxMemPerCPU MaxMemPerNode MaxNodeCount MaxStepCount "
    "MaxTasksPerNode MCSParameters MCSPlugin MessageTimeout MetricsAuthUsers MetricsParameters MetricsType MinJobAge "
    "MpiDefault MpiParams NamespaceType NodeFeaturesPlugins NodeName NodeSet OverTimeLimit PartitionName PluginDir "
    "PlugStackConfig PowerAction PowerParameters PowerPlugin PreemptExemptTime PreemptMode PreemptParameters "
    "PreemptType PrEpParameters PrEpPlugins PriorityCalcPeriod PriorityDecayHalfLife PriorityFavorSmall PriorityFlags "
    "PriorityMaxAge PriorityParameters PrioritySiteFactorParameters PrioritySiteFactorPlugin PriorityType "
    "PriorityUsageResetPeriod PriorityWeightAge PriorityWeightAssoc PriorityWeightFairshare PriorityWeightJobSize "
    "PriorityWeightPartition PriorityWeightQOS PriorityWeightTRES PrivateData ProctrackType Prolog PrologEpilogTimeout "
    "PrologFlags PrologSlurmctld PrologTimeout PropagatePrioProcess PropagateResourceLimits "
    "PropagateResourceLimitsExcept RebootProgram ReconfigFlags RequeueExit RequeueExitHold ResumeFailProgram "
    "ResumeProgram ResumeRate ResumeTimeout ResvEpilog ResvOverRun ResvProlog ReturnToService RoutePlugin "
    "SallocDefaultCommand SbcastParameters SchedulerAuth SchedulerParameters SchedulerTimeSlice SchedulerType "
    "ScronParameters SelectType SelectTypeParameters SerializerParameters SerializerPlugins SlurmctldAddr "
    "SlurmctldDebug SlurmctldHost SlurmctldHttpAuthParameters SlurmctldLogFile SlurmctldParameters SlurmctldPidFile "
    "SlurmctldPlugstack SlurmctldPort SlurmctldPrimaryOffProg SlurmctldPrimaryOnProg SlurmctldSyslogDebug "
    "SlurmctldTimeout SlurmdDebug SlurmdHttpAuthParameters SlurmdLogFile SlurmdParameters SlurmdPidFile SlurmdPort "
    "SlurmdSpoolDir SlurmdSyslogDebug SlurmdTimeout SlurmdUser SlurmrestdHttpAuthParameters SlurmrestdParameters "
    "SlurmSchedLogFile SlurmSchedLogLevel SlurmstepdParameters SlurmUser SrunEpilog SrunPortRange SrunProlog "
    "StateSaveLocation SuspendExcNodes SuspendExcParts SuspendExcStates SuspendProgram SuspendRate SuspendTime "
    "SuspendTimeout SwitchParameters SwitchType TaskEpilog TaskPlugin TaskPluginParam TaskProlog TCPTimeout "
    "TLSParameters TLSType TmpFS TopologyParam TopologyPlugin TrackWCKey TreeWidth UnkillableStepProgram "
    "UnkillableStepTimeout UrlParserType UsePAM VSizeFactor WaitTime X11Parameters Include";
constexpr std::string_view node_keys =
    "BcastAddr Boards CoreSpecCount CoresPerSocket CpuBind CPUs CPUSpecList Feature Features Gres GresConf "
    "MemSpecLimit NodeAddr NodeHostname Parameters Port Procs RealMemory Reason RestrictedCoresPerGPU Sockets "
    "SocketsPerBoard State SuspendTime ThreadsPerCore TmpDisk Topology TRESWeights Weight NodeName";
constexpr std::string_view partition_keys =
    "AllocNodes AllowAccounts AllowGroups AllowQos Alternate CpuBind Default DefaultTime DefCPUPerGPU DefMemPerCPU "
    "DefMemPerGPU DefMemPerNode DenyAccounts DenyQos DisableRootJobs Exclusive ExclusiveTopo ExclusiveUser GraceTime "
    "Hidden LLN MaxCPUsPerNode MaxCPUsPerSocket MaxMemPerCPU MaxMemPerNode MaxNodes MaxTime MinNodes Nodes "
    "OverSubscribe OverTimeLimit PowerDownOnIdle PreemptMode Priority PriorityJobFactor PriorityTier QOS ReqResv "
    "ResumeTimeout RootOnly SelectTypeParameters Shared State SuspendTime SuspendTimeout Topology TRESBillingWeights "
    "PartitionName";

}  // namespace

void check_slurm_key(SlurmLine line, std::string_view key, Position position, Report& report) {
  static const std::array all{words_of(global_keys), words_of(node_keys), words_of(partition_keys)};
  const auto& keys = all[std::to_underlying(line)];
  if (std::ranges::any_of(keys, [&](std::string_view known) { return equal_ignoring_case(known, key); })) return;
  const auto* const subject = line == SlurmLine::global ? "the cluster"
                              : line == SlurmLine::node ? "a node"
                                                        : "a partition";
  report.warning(
      position,
      {"unknown_slurm_setting",
       fmt::format(
           "{} is not a Slurm setting of {}; unless the image's Slurm is newer than neap, slurmctld will not start",
           excerpt(key), subject),
       suggestion(key, std::span(keys).first(report.is_full() ? 0 : keys.size()),
                  "remove it, or move it to the level where Slurm takes it")});
}

}  // namespace neap::formats
