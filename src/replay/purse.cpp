#include "replay/purse.h"

#include <cmath>
#include <limits>

#include "fleet/caps.h"

namespace neap::replay {
namespace {

// Prices that add up to a cap fit under it, whatever their sum's last bits.
constexpr Dollars rounding = 1e-7;

Time end_of_month(Time time) {
  const std::chrono::year_month_day date(std::chrono::floor<std::chrono::days>(time));
  return std::chrono::sys_days(date.year() / date.month() / std::chrono::last) + 24h;
}

}  // namespace

bool Purse::advance(Time now) {
  if (!caps_.per_month) return false;
  month_ += rate_ * hours_in(now - std::exchange(now_, now));
  const bool is_new_month = now >= month_end_;
  if (is_new_month) {
    month_end_ = end_of_month(now);
    month_ = 0;
  }
  const bool was_spent = std::exchange(is_spent_, month_ + rounding >= *caps_.per_month);
  return is_new_month || is_spent_ != was_spent;
}

Time Purse::next_change() const {
  if (!caps_.per_month) return Time::max();
  const Dollars left = *caps_.per_month - month_;
  if (is_spent_ || rate_ * hours_in(month_end_ - now_) <= left) return month_end_;
  return std::min(month_end_, now_ + std::chrono::ceil<Duration>(left / rate_ * 1h));
}

Dollars Purse::room() const {
  const auto allowance = caps_ == Caps{} ? std::nullopt : fleet::allowance_under(caps_, month_, rate_);
  return allowance ? allowance->hourly + rounding : std::numeric_limits<Dollars>::infinity();
}

}  // namespace neap::replay
