#include "base/clock.h"

#include <fmt/format.h>

#include <algorithm>
#include <ctime>
#include <thread>

namespace neap {

Time now() { return std::chrono::floor<Duration>(std::chrono::system_clock::now()); }

std::string format_time(Time time) {
  const std::time_t seconds = std::chrono::system_clock::to_time_t(time);
  std::tm utc{};
  gmtime_r(&seconds, &utc);
  return fmt::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}.{:03}Z", utc.tm_year + 1900, utc.tm_mon + 1, utc.tm_mday,
                     utc.tm_hour, utc.tm_min, utc.tm_sec, time.time_since_epoch().count() % 1000);
}

std::string format_duration(Duration duration) {
  if (duration >= 2min) return fmt::format("{} min", duration / 1min);
  if (duration >= 10s || duration % 1s == 0s) return fmt::format("{} s", duration / 1s);
  return fmt::format("{:.1f} s", std::chrono::duration<double>(duration).count());
}

Duration Deadline::left() const {
  return std::max(0ms, std::chrono::ceil<Duration>(end_ - std::chrono::steady_clock::now()));
}

bool wait_until(const std::function<bool()>& done, Deadline deadline, Duration longest_pause, Duration first_pause) {
  for (Duration pause = first_pause; !done(); pause = std::min(pause * 3 / 2, longest_pause)) {
    if (deadline.passed()) return false;
    std::this_thread::sleep_for(std::min(pause, deadline.left()));
  }
  return true;
}

}  // namespace neap
