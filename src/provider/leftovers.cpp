#include "provider/leftovers.h"

namespace neap::provider {

void add_if_headless(const ClusterName& name, std::vector<Found> found, std::vector<Remains>& all) {
  if (!found.empty() && std::ranges::count(found, head_resource, &Found::key) == 0)
    all.push_back({name.text(), maker::neap, std::move(found)});
}

}  // namespace neap::provider
