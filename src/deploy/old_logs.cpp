#include "deploy/old_logs.h"

#include <set>

#include "base/parallel.h"

namespace neap::deploy {

Result<> remove_old_logs(provider::ObjectStore& store, const Spec& spec, const Status& status) {
  std::set<std::string> kept;
  for (const auto& group : groups_of(spec)) {
    for (const auto* nodes : {&group.static_nodes, &group.dynamic_nodes}) {
      for (const auto& node : *nodes) kept.insert(store_key::boot_log(node));
    }
  }
  for (const auto& node : status.nodes) {
    kept.insert(store_key::boot_log(node.name));
    // A departing login node booted under another name.
    kept.insert(store_key::boot_log(NodeName(node.name.text().substr(0, node.name.text().rfind("-old-")))));
  }
  auto keys = NEAP_TRY(store.list(Path(store_key::boot_log(head_node)).parent_path()));
  std::erase_if(keys, [&](const std::string& key) { return kept.contains(key); });
  return for_each_in_parallel(keys.size(), [&](std::size_t i) { return store.remove(keys[i]); });
}

}  // namespace neap::deploy
