#pragma once

#include <memory>
#include <set>

#include "provider/bulletin.h"
#include "provider/faults.h"
#include "provider/instances.h"
#include "provider/known_shapes.h"
#include "provider/leftovers.h"
#include "provider/node_environment.h"
#include "provider/object_store.h"
#include "provider/resources.h"

namespace neap::provider {

class Catalogue {
 public:
  virtual ~Catalogue() = default;
  // Fills in those that the file leaves to the provider. What `before` had stays, if it can no longer be looked up.
  virtual Result<> add_instance_types(Spec& /*spec*/, const std::optional<Spec>& /*before*/) { return {}; }
  // All of them, or an error that names a type that the cluster cannot have.
  virtual Result<std::map<std::string, Shape>> shapes_of(const std::set<std::string>& instance_types) = 0;
  // The Slurm of the head's image, as "24.11.5". None if only booting it could tell.
  virtual Result<std::optional<std::string>> slurm_version(const Spec& spec) = 0;
  // Adds to `prices` the list price of each name in `wanted` that has one. A failure leaves what it has added.
  virtual Result<> add_prices(const Prices& /*wanted*/, Prices& /*prices*/) { return {}; }
};

struct Visit {
  NodeStatus node;
  InstanceId head;
  std::string user;
  bool as_root = false;
  std::vector<std::string> argv;
  std::vector<std::string> ssh_options;  // the user's own, as ssh takes them
};

// How the operator reaches a node: as commands for the operator's own machine.
class Access {
 public:
  virtual ~Access() = default;
  // Runs `visit.argv` exactly, in a login environment.
  virtual Result<Command> exec(const Visit& visit) = 0;
  // An SSH session. Any `visit.argv` are read by the remote shell, as ssh has it.
  virtual Result<Command> ssh(const Visit& visit) = 0;
};

// How sparing to be with the provider's API.
struct Pace {
  Duration urgent{};   // between two looks while something is awaited
  Duration routine{};  // and while nothing is
  Duration lag{};      // before a listing can be expected to show what was just made
};

struct Location {
  ProviderKind provider = ProviderKind::local;
  Path home;            // NEAP_HOME
  std::string region;   // else the cloud's own settings tell
  std::string project;  // likewise, on Google Cloud
  bool operator==(const Location&) const = default;
};

// One cluster, as its operator sees it. Opening it changes nothing.
struct Cluster {
  std::unique_ptr<ObjectStore> store;
  std::unique_ptr<Instances> instances;
  std::unique_ptr<Resources> resources;
  std::unique_ptr<Catalogue> catalogue;
  std::unique_ptr<Access> access;
  std::unique_ptr<Faults> faults;  // none in a cloud
  Pace pace;
  Location location;  // with its region or project
};

// The same from its head node, with the controller's rights.
struct HeadView {
  std::unique_ptr<ObjectStore> store;
  std::unique_ptr<Instances> instances;
  Pace pace;
  std::unique_ptr<Bulletin> bulletin;  // if the provider has one
};

// An account's region, a project or this machine, with all its deployments.
struct Grounds {
  Location location;  // with its region or project
  std::unique_ptr<Leftovers> leftovers;
};

// The only functions that ask which provider it is.
Result<Cluster> open_cluster(const Location& location, const ClusterName& name);
// Every name that has anything there, if only kept data.
Result<std::vector<ClusterName>> list_clusters(const Location& location);
Result<Grounds> open_grounds(const Location& location);
Result<HeadView> open_head_view(const BootData& boot);
Result<std::unique_ptr<NodeEnvironment>> open_node_environment(const BootData& boot);

// Runs one of a provider's own helper processes: `neap internal NAME ARGUMENTS...`. None if it has no such name.
std::optional<int> run_helper(std::string_view name, std::span<const std::string> arguments);

}  // namespace neap::provider
