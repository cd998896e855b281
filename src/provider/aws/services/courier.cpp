#include "provider/aws/services/courier.h"

#include <algorithm>

namespace neap::provider::aws {
namespace {

// A service that cannot be reached at all must not use up the account's calls.
constexpr Duration longest_rest = 5min;

}  // namespace

void Courier::wake() {
  const std::scoped_lock lock(mutex_);
  is_wanted_ = true;
  if (!thread_.joinable()) thread_ = std::jthread([this](const std::stop_token& stop) { work(stop); });
  woken_.notify_all();
}

std::optional<Error> Courier::failure() const {
  const std::scoped_lock lock(mutex_);
  return failure_;
}

void Courier::work(const std::stop_token& stop) {
  Duration rest = timing_.least_gap;
  std::unique_lock lock(mutex_);
  while (!stop.stop_requested()) {
    is_wanted_ = false;
    lock.unlock();
    const Result<> done = errand_();
    lock.lock();
    rest = done || !failure_ ? timing_.least_gap : std::min(2 * rest, longest_rest);
    failure_ = done ? std::nullopt : std::optional(done.error());
    woken_.wait_for(lock, stop, rest, [] { return false; });
    if (done) woken_.wait_for(lock, stop, timing_.period - rest, [&] { return is_wanted_; });
  }
}

}  // namespace neap::provider::aws
