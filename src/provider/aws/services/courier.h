#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

#include "base/clock.h"
#include "base/error.h"

namespace neap::provider::aws {

// Runs one errand on a thread of its own, so that a service which does not answer holds nothing else up.
class Courier {
 public:
  struct Timing {
    Duration least_gap{};  // between two runs, so that changes go together
    Duration period{};     // after which it runs unasked
  };

  Courier(Timing timing, std::function<Result<>()> errand) : timing_(timing), errand_(std::move(errand)) {}

  // Has it run again as soon as it may. The first call starts the thread.
  void wake();
  // That of its last run.
  std::optional<Error> failure() const;

 private:
  void work(const std::stop_token& stop);

  const Timing timing_;
  const std::function<Result<>()> errand_;
  mutable std::mutex mutex_;
  std::condition_variable_any woken_;
  bool is_wanted_ = false;
  std::optional<Error> failure_;
  std::jthread thread_;  // last, so that it ends first
};

}  // namespace neap::provider::aws
