#pragma once

#include <optional>

#include "base/files.h"
#include "base/finding.h"

namespace neap::controller {

// Watches the head's disks. It keeps a file in reserve, and gives that space up when the state volume is full, so that
// Slurm and the controller can still record and report.
class Disks {
 public:
  void look();
  const std::optional<Error>& full() const { return full_; }
  // The volume is full for users, but not yet for the daemons.
  const std::optional<Finding>& warning() const { return warning_; }

 private:
  std::optional<Error> full_;
  std::optional<Finding> warning_;
  std::optional<Deadline> release_;
};

}  // namespace neap::controller
