#pragma once

#include <chrono>
#include <functional>
#include <string>

namespace neap {

using namespace std::chrono_literals;
using Duration = std::chrono::milliseconds;
using Time = std::chrono::sys_time<Duration>;

Time now();

// "2026-01-31T12:00:00.000Z".
std::string format_time(Time time);
// "0.4 s", "12 s", "35 min".
std::string format_duration(Duration duration);

// A moment on the steady clock, so that setting the date neither shortens nor stretches a wait.
class Deadline {
 public:
  explicit Deadline(Duration from_now) : end_(std::chrono::steady_clock::now() + from_now) {}
  Duration left() const;
  bool passed() const { return left() == 0ms; }

 private:
  std::chrono::steady_clock::time_point end_;
};

// Asks `done` until it says yes, often at first and then at most every `longest_pause`. False if the deadline passed.
bool wait_until(const std::function<bool()>& done, Deadline deadline, Duration longest_pause = 50ms,
                Duration first_pause = 2ms);

}  // namespace neap
