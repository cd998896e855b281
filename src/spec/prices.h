#pragma once

// List prices, and what a cluster's parts cost at them.

#include <map>
#include <optional>
#include <set>
#include <string>

#include "spec/spec.h"

namespace neap {

// As both clouds reckon a month of storage.
inline constexpr double hours_in_a_month = 730;

using PriceTable = std::map<std::string, Dollars>;

// Those of one region. What a table lacks is unknown.
struct Prices {
  PriceTable on_demand;  // an hour of an instance type, or of an attached GPU
  PriceTable spot;
  PriceTable storage;  // a month of a GiB, or of what else the name says: "gp3", "gp3-iops"
  Time as_of;          // of the oldest that a cloud gave; unset if all are from a file
  bool empty() const { return on_demand.empty() && spot.empty() && storage.empty(); }
  bool operator==(const Prices&) const = default;
};

// A sum, and what it leaves out for want of a price.
struct Estimate {
  Dollars known = 0;
  std::set<std::string> unpriced;

  bool is_whole() const { return unpriced.empty(); }
  Estimate& operator+=(const Estimate& more);
  friend Estimate operator+(Estimate sum, const Estimate& more) { return sum += more; }
  friend Estimate operator*(Estimate each, double times);
  bool operator==(const Estimate&) const = default;
};

struct Cost {
  Estimate compute;
  Estimate storage;

  Estimate total() const { return compute + storage; }
  Cost& operator+=(const Cost& more);
  friend Cost operator*(const Cost& each, double times) { return {each.compute * times, each.storage * times}; }
  bool operator==(const Cost&) const = default;
};

enum class Market { on_demand, spot };

Market market_of(const Machine& machine);
// An hour of one node with its own disks. Without a `type`, of the dearest that it may get.
Cost node_hour(const Prices& prices, const Machine& machine, Market market, std::string_view type = {});
double hours_in(Duration duration);

// "$1.25", "$0.0042".
std::string format_dollars(Dollars dollars);
// Also "unknown" and "at least $1.25".
std::string format_estimate(const Estimate& estimate);

}  // namespace neap
