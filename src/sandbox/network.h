#pragma once

// A bridge with no route out, in the caller's own network namespace, and the links from it to sandboxes.

#include <set>
#include <span>

#include "base/files.h"
#include "base/name.h"

namespace neap::sandbox {

// The host part of an address in 10.77.0.0/16.
enum class HostNumber : int {};

inline constexpr HostNumber bridge_number{1};
inline constexpr HostNumber first_pooled_number{10};

Address address_of(HostNumber number);

// Like a small subnet of a cloud, it hands addresses out in turn and soon reuses them.
class AddressPool {
 public:
  HostNumber take();
  void give_back(HostNumber number) { taken_.erase(number); }

 private:
  std::set<HostNumber> taken_;
  int next_ = 0;
};

struct Link {
  HostNumber number;
  pid_t process = 0;  // whose namespace gets eth0
};

Result<> make_bridge();
Result<> add_links(std::span<const Link> links);
// Closing connections keep a dead sandbox's link, and its address, for a minute unless it is removed.
void remove_links(std::span<const HostNumber> numbers);
// Inside the sandbox.
Result<> raise_link(HostNumber number);

}  // namespace neap::sandbox
