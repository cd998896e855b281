#pragma once

#include <string_view>

#include "provider/instances.h"

namespace neap::provider {

enum class Fault {
  no_capacity,  // the group's launches are refused
  kill,         // the instance ends at once
  hang,         // all its processes stop, while it is listed as running
  reclaim,      // it gets a notice, and is taken back after `reclaim_notice`
  clear,        // ends every shortage and every hang
};

inline constexpr Duration reclaim_notice = 45s;

// What a cloud does to a cluster now and then, on request, for rehearsals.
class Faults {
 public:
  virtual ~Faults() = default;
  // Each fault reads only what it is about: the group, the instance, or neither.
  virtual Result<> inject(Fault fault, const GroupName& group, const InstanceId& instance) = 0;
};

// As the command line spells it: "no-capacity".
std::string_view name_of(Fault fault);

}  // namespace neap::provider
