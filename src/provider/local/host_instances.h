#pragma once

#include <map>

#include "provider/local/host_socket.h"
#include "sandbox/machine.h"

namespace neap::provider::local {

// The instances of one cluster, kept by its host process, whose working directory is the cluster's folder.
class HostInstances {
 public:
  HostInstances(HostConfig config, std::vector<sandbox::Layer> image)
      : config_(std::move(config)), image_(std::move(image)) {}

  HostAnswer answer(const HostRequest& request);
  // Notes the instances that have ended by themselves.
  void reap();

 private:
  struct Entry {
    HostInstance listed;
    std::string token;
    sandbox::HostNumber number;
    pid_t first_process = 0;
    Fd console;
  };

  HostReply list(std::span<const InstanceId> known) const;
  LaunchOutcome launch(const LaunchRequest& request, const std::string& digest);
  Result<std::vector<InstanceId>> boot(const LaunchRequest& request, const std::string& digest);
  sandbox::Machine describe(const Entry& entry, const BootData& boot) const;
  void terminate(std::span<const InstanceId> ids);
  void clear_away(std::span<Entry* const> ended);
  Result<HostAnswer> open(HostVerb verb, std::span<const InstanceId> ids) const;

  HostConfig config_;
  std::vector<sandbox::Layer> image_;
  sandbox::AddressPool addresses_;
  std::map<InstanceId, Entry> entries_;
};

}  // namespace neap::provider::local
