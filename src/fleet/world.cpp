#include "fleet/world.h"

#include "protocol/store_documents.h"

namespace neap::fleet {

std::vector<Goal> goals_of(const Spec& spec) {
  std::vector<Goal> goals;
  for (auto& group : groups_of(spec)) {
    const NodeConfig config = config_of(spec, group);
    goals.push_back({.group = std::move(group), .config = digest_of(config), .boot_timeout = config.boot_timeout});
  }
  return goals;
}

bool head_is_ready(const World& world) {
  const Binding* head = find_in(world.ledger.bindings, head_node);
  if (head == nullptr) return false;
  const AgentState* agent = find_in(world.agents, head->instance);
  return agent != nullptr ? agent->phase == Phase::ready : head->joined;
}

std::string_view name_of(Recovery recovery) {
  switch (recovery) {
    case Recovery::holding: return "holding";
    case Recovery::clearing: return "clearing";
    case Recovery::over: return "over";
  }
  std::unreachable();
}

}  // namespace neap::fleet
