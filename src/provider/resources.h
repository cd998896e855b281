#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "protocol/store_documents.h"

namespace neap::provider {

// A resource's logical name within its cluster.
struct ResourceKey {
  std::string kind;
  std::string name;
  auto operator<=>(const ResourceKey&) const = default;
};

// The kinds that every provider has.
inline const ResourceKey store_resource{.kind = "store", .name = "store"};
inline const ResourceKey head_resource{.kind = "instance", .name = "head"};
inline const ResourceKey volume_resource{.kind = "volume", .name = "head"};

// What a resource carries from the call that creates it.
struct Marks {
  Incarnation incarnation;
  Deletion deletion = Deletion::remove;
  std::string digest;  // of the settings that it was made with
  bool operator==(const Marks&) const = default;
};

// A digest in two parts. Even a resource that is replaced on a change takes a change of `rest` in place.
inline std::string split_digest(std::string_view fixed, std::string_view rest) {
  return fmt::format("{}.{}", fixed, rest);
}
inline std::string_view fixed_part(std::string_view digest) { return digest.substr(0, digest.find('.')); }

// Of all that only a new head can change.
std::string head_digest(const Spec& spec);

enum class OnChange { update, replace };

struct Resource {
  ResourceKey key;
  Marks marks;
  OnChange on_change = OnChange::update;
  std::vector<ResourceKey> needs;
  std::optional<ResourceKey> within;  // it ends with that one
  std::set<std::string> demands;      // what it must provide, in words: "the storage scratch"
};

enum class Nature {
  fixture,     // follows the file
  data,        // only `down` may delete it
  foundation,  // kept data depends on it, so it stays for as long as that does
  support,     // data that goes with the cluster depends on it, so only `down` deletes it
  node,        // the controller's to launch and retire
};

struct Found {
  ResourceKey key;
  std::string id;
  Marks marks;
  Nature nature = Nature::fixture;
  std::string fault;      // why it cannot serve as it is
  bool mendable = false;  // an update mends the fault
  int stage = 0;          // higher stages are deleted first
  // If set, the only demands that it can meet without being replaced.
  std::optional<std::set<std::string>> limited_to;
  bool operator==(const Found&) const = default;
};

// Something outside the cluster that its nodes must reach.
struct Endpoint {
  std::string url;
  std::string purpose;
  bool is_optional = false;  // the cluster runs jobs without it
  auto operator<=>(const Endpoint&) const = default;
};

// What `check --online` asks of a provider.
struct Inspection {
  Spec spec;  // need not be resolved
  bool precedes_up = false;
};

using Inventory = std::map<ResourceKey, Found>;

// What surrounds the nodes of one cluster, and its head node. All but `find` may run on several threads at once.
class Resources {
 public:
  virtual ~Resources() = default;

  // Fills in what only the provider knows, such as images. What `before` had pinned stays.
  virtual Result<Spec> resolve(Spec spec, const std::optional<Spec>& before) = 0;
  // Pure.
  virtual std::vector<Endpoint> endpoints(const Spec& spec) const = 0;
  virtual std::vector<Resource> graph(const Desired& desired) const = 0;
  // By marks alone. All of them or an error.
  virtual Result<std::vector<Found>> find() = 0;
  // Whatever can be known to fail, before anything is made.
  virtual Result<> preflight(const Desired& desired) = 0;
  // What would stop or limit the cluster later, such as rights and quotas.
  virtual Result<std::vector<Finding>> inspect(const Inspection& /*inspection*/) { return std::vector<Finding>{}; }

  // The values, by name, of secrets that the operator has and the provider's secret store lacks. They go there now, or
  // as soon as `create` has made their place.
  virtual Result<> deposit_secrets(const std::map<std::string, std::string>& /*values*/) { return {}; }

  // Each is safe to repeat, and returns once its work has taken hold. `made` holds all that the resource needs.
  virtual Result<Found> create(const Resource& resource, const Desired& desired, const Inventory& made) = 0;
  virtual Result<Found> update(const Resource& resource, const Found& found, const Desired& desired,
                               const Inventory& made) = 0;
  // Not for nodes, which Instances ends in batches. The error code "in_use" means "not yet".
  virtual Result<> remove(const Found& found) = 0;
};

}  // namespace neap::provider
