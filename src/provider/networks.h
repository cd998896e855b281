#pragma once

#include <functional>

#include "provider/provider.h"

namespace neap::provider {

struct NetworkOrder {
  std::string name;
  bool has_private_subnet = false;
  std::string zone;  // else one that offers all of these
  std::set<std::string> instance_types;
};

struct NetworkPlan {
  NetworkOrder order;  // with its zone
  Location location;   // with its region
  std::vector<ResourceKey> missing;
};

struct Network {
  std::string public_subnet;
  std::string private_subnet;  // or the public one again
  std::vector<Found> parts;
};

// Makes a network for clusters. It outlives them, until `leftovers` deletes it.
class Networks {
 public:
  virtual ~Networks() = default;

  // Changes nothing.
  virtual Result<NetworkPlan> plan(NetworkOrder order) = 0;
  // Finishes what an earlier call began. `announce` hears of each part as it is made.
  virtual Result<Network> make(const NetworkOrder& order, const std::function<void(const ResourceKey&)>& announce) = 0;
};

Result<std::unique_ptr<Networks>> open_networks(const Location& location);

}  // namespace neap::provider
