#pragma once

// EC2 meters each action of an account with a token bucket. Keeping the same buckets here spares calls it would refuse.

#include <chrono>
#include <mutex>

#include "base/clock.h"
#include "provider/aws/client/api.h"

namespace neap::provider::aws::client {

struct Allowance {
  std::string name;  // calls with the same name share it
  int burst = 1;
  Duration interval{};  // for one more
};

Allowance ec2_allowance(std::string_view action, const Parameters& parameters);

// For any number of threads.
class Pace {
 public:
  using Moment = std::chrono::steady_clock::time_point;

  // Takes a token, if need be a future one. Gives how long to wait for it.
  Duration reserve(const Allowance& allowance, Moment moment);

 private:
  std::mutex mutex_;
  std::map<std::string, Moment> full_at_;
};

}  // namespace neap::provider::aws::client
