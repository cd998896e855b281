#pragma once

// The local provider's own documents.

#include "provider/instances.h"
#include "provider/resources.h"

namespace neap::provider::local {

// What the host process makes its instances from.
struct HostConfig {
  Incarnation incarnation;
  std::string image;
  std::string user;
  std::vector<std::string> storage;
  bool operator==(const HostConfig&) const = default;
};

struct FolderMarks {
  std::string name;
  Marks marks;
};

enum class HostVerb { list, launch, terminate, console, enter };

struct HostRequest {
  HostVerb verb = HostVerb::list;
  std::vector<InstanceId> ids;
  LaunchRequest launch;
  std::string digest;  // to mark the launched instances with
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
