#pragma once

// The local provider's own documents.

#include "provider/faults.h"
#include "provider/instances.h"
#include "provider/resources.h"
#include "sandbox/image.h"

namespace neap::provider::local {

// What an instance boots.
struct System {
  std::string image;  // a root directory
  std::string user;
  auto operator<=>(const System&) const = default;
};

// The cluster's, which every group boots that names no image of its own.
System system_of(const Spec& spec);
std::map<GroupName, System> systems_by_group(const Spec& spec);

// What the host process makes its instances from.
struct HostConfig {
  Incarnation incarnation;
  std::string image;
  std::string user;
  std::vector<std::string> storage;
  std::optional<System> other;  // that of Desired::other, if it differs
  std::string program;
  bool adapts = false;       // else an older neap started it, which has only the system and storage that it began with
  std::vector<System> more;  // of the groups, in both specs, that name an image

  // The cluster's is first, and the other spec's last.
  std::vector<System> systems() const;
  bool operator==(const HostConfig&) const = default;
};

struct StagedSystem {
  std::vector<sandbox::Layer> layers;
};

struct FolderMarks {
  std::string name;
  Marks marks;
};

enum class HostVerb { list, launch, terminate, console, enter, inject };

struct HostRequest {
  HostVerb verb = HostVerb::list;
  std::vector<InstanceId> ids;
  LaunchRequest launch;
  std::string digest;            // to mark the launched instances with
  std::optional<System> system;  // for them to boot; else as the host's configuration has it
  Fault fault = Fault::clear;
  GroupName group;  // of a shortage
};

struct HostInstance {
  Instance instance;
  std::string digest;
  bool operator==(const HostInstance&) const = default;
};

struct HostReply {
  std::optional<Error> error;
  std::vector<HostInstance> instances;
  LaunchOutcome outcome;
  std::string console;
};

}  // namespace neap::provider::local
