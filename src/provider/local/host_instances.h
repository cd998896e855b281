#pragma once

#include <map>
#include <set>

#include "provider/local/host_socket.h"
#include "sandbox/machine.h"

namespace neap::provider::local {

// The instances of one cluster, kept by its host process, whose working directory is the cluster's folder.
class HostInstances {
 public:
  HostAnswer answer(const HostRequest& request);
  // Notes the instances that have ended by themselves, and ends those whose notice has run out.
  void reap();

 private:
  struct Entry {
    HostInstance listed;
    std::string token;
    sandbox::HostNumber number;
    pid_t first_process = 0;
    Fd console;
    bool hangs = false;
    std::optional<Deadline> notice;
  };

  Result<HostAnswer> carry_out(const HostRequest& request);
  HostReply list(std::span<const InstanceId> known) const;
  Result<LaunchOutcome> launch(const HostRequest& request);
  LaunchOutcome launch_anew(const LaunchRequest& request, const std::string& digest, const StagedSystem& system);
  Result<std::vector<InstanceId>> boot(const LaunchRequest& request, const std::string& digest,
                                       const StagedSystem& system);
  static sandbox::Machine describe(const Entry& entry, const BootData& boot);
  void terminate(std::span<const InstanceId> ids);
  void clear_away(std::span<Entry* const> ended);
  Result<> inject(const HostRequest& request);
  Result<Entry*> find(std::span<const InstanceId> ids, bool only_running);

  sandbox::AddressPool addresses_;
  std::map<InstanceId, Entry> entries_;
  std::set<GroupName> shortages_;
};

}  // namespace neap::provider::local
