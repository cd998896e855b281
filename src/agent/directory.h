#pragma once

// SSSD on every node, and the head's look at whether the directory answers.

#include <future>

#include "agent/boot.h"

namespace neap::agent {

// Without the password, it leaves SSSD as it is.
Result<> follow_directory(Boot& boot, const std::optional<DirectoryService>& before);

// The head's last boot step. What it finds is a trouble, and no failure.
Result<> check_directory(Boot& boot);

// The same now and then, without waiting for the answer.
class DirectoryWatch {
 public:
  void tend(Boot& boot);

 private:
  std::string asked_;  // the digest of the assignment
  std::future<Result<>> answer_;
  Deadline next_{0s};
};

}  // namespace neap::agent
