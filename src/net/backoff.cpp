#include "net/backoff.h"

#include <algorithm>
#include <thread>

#include "base/digest.h"

namespace neap::net {

Duration backoff_ceiling(int failures) {
  return std::min<Duration>(100ms * (1 << std::clamp(failures - 1, 0, 10)), 20s);
}

void pause_up_to(Duration ceiling) {
  std::this_thread::sleep_for(ceiling * std::stoi(random_hex(4), nullptr, 16) / 0xffff);
}

}  // namespace neap::net
