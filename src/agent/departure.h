#pragma once

#include "agent/boot.h"

namespace neap::agent {

// A node that is to go turns new logins away and warns its users, or signals its jobs.
class Departure {
 public:
  // Called about once a second. `leaves` is unset unless the node is to go. Gives whether nobody is left.
  bool follow(Role role, Time leaves);

 private:
  Time leaves_;
  Time next_warning_;
  bool is_known_ = false;
};

std::string departure_notice(Time leaves, Time now);

}  // namespace neap::agent
