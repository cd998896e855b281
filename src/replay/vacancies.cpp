#include "replay/vacancies.h"

#include <algorithm>
#include <bit>

namespace neap::replay {

Vacancies::Vacancies(int nodes)
    : leaves_(static_cast<int>(std::bit_ceil(static_cast<unsigned>(nodes)))), most_(std::size_t{2} * leaves_) {}

void Vacancies::set(int node, Room room) {
  int branch = leaves_ + node;
  cpus_ += room.cpus - most_[branch].cpus;
  for (; branch > 0 && most_[branch] != room; branch /= 2) {
    most_[branch] = room;
    const Room& sibling = most_[branch ^ 1];
    room = {std::max(room.cpus, sibling.cpus), std::max(room.gpus, sibling.gpus),
            std::max(room.memory_mib, sibling.memory_mib)};
  }
}

}  // namespace neap::replay
