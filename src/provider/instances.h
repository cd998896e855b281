#pragma once

#include <map>
#include <optional>
#include <span>
#include <vector>

#include "protocol/store_documents.h"

namespace neap::provider {

enum class InstanceState { running, stopped, terminating, terminated };

struct Instance {
  InstanceId id;
  GroupName group;
  InstanceState state = InstanceState::running;  // from the moment of launch
  Address address;                               // may be empty at first
  Time launched;
  std::string reason;      // why it stopped or ended, if the provider knows
  bool presumed = false;   // terminated only in that the provider has long denied knowing it
  bool reclaimed = false;  // the provider took it back, as it may a Spot instance
  std::string type;        // if the provider tells
  Address public_address;
  std::optional<Error> ailment;  // why the provider expects it to fail, or means to stop it
  bool operator==(const Instance&) const = default;
};

struct LaunchRequest {
  GroupName group;
  int count = 0;
  std::string token;  // a request that repeats a token gets the first one's instances
  BootData boot;
  int least = 0;            // fewer are of no use; a provider that cannot promise this may still launch fewer
  bool of_other = false;    // the group is that of Desired::other
  bool falls_back = false;  // on demand, although the group is of Spot instances
  bool operator==(const LaunchRequest&) const = default;
};

struct LaunchOutcome {
  std::vector<InstanceId> launched;
  std::optional<Error> refusal;  // why there are fewer than asked for
  bool operator==(const LaunchOutcome&) const = default;
};

// The machines of one cluster. They are anonymous: node names are bound to them afterwards.
class Instances {
 public:
  virtual ~Instances() = default;

  // Later launches are for this. Until it is called, they are for what the store holds.
  virtual void follow(const Desired& desired) = 0;
  // Every page or an error. Absence proves nothing; one of `known` that is certainly gone is listed as terminated.
  virtual Result<std::vector<Instance>> list(std::span<const InstanceId> known) = 0;
  // An error means that the outcome is unknown: repeat the request with its token.
  virtual Result<LaunchOutcome> launch(const LaunchRequest& request) = 0;
  // Repeatable. Only `list` proves that it worked.
  virtual Result<> terminate(std::span<const InstanceId> ids) = 0;
  virtual Result<std::string> console_output(const InstanceId& id) = 0;
  // The groups that can have no instances now, or will soon lose them, and why. It is as fresh as the last `list`.
  virtual std::map<GroupName, Error> closures() { return {}; }
  // What else that listing could not find out.
  virtual std::vector<Finding> blind_spots() { return {}; }
};

std::string_view name_of(InstanceState state);

}  // namespace neap::provider
