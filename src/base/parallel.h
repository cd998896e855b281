#pragma once

#include <functional>
#include <vector>

#include "base/error.h"

namespace neap {

struct Task {
  std::vector<std::size_t> after;  // positions of other tasks
  std::function<Result<>()> run;
};

// Starts each task as soon as those before it are done. After a failure it starts no more, and returns that failure
// once the running ones have ended.
Result<> run_in_parallel(const std::vector<Task>& tasks);
// The same for `count` calls that do not depend on each other.
Result<> for_each_in_parallel(std::size_t count, const std::function<Result<>(std::size_t)>& call);

}  // namespace neap
