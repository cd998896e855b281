#include "protocol/spend.h"

namespace neap {

std::optional<double> idle_share(const Spend& spend) {
  Estimate all;
  for (const auto& [queue, cost] : spend.queues) all += cost;
  return all.is_whole() && all.known > 0 ? std::optional(spend.idle.known / all.known) : std::nullopt;
}

}  // namespace neap
