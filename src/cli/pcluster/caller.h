#pragma once

#include <functional>
#include <vector>

#include "base/files.h"

namespace neap::cli::pcluster {

// Whoever ran the command, as seen from the process that does its work and may outlast it.
class Caller {
 public:
  // Runs `work` in a child, and gives the status that it ends with or dismisses its caller with. There must be no
  // other thread yet.
  static Result<int> serve(const std::function<int(Caller&)>& work);

  // From now on, the work goes on if the command is interrupted or its terminal closes.
  void commit();
  // Lets the command exit. Nothing can be printed afterwards.
  void dismiss(int status);

 private:
  Fd line_;
  std::vector<int> inherited_;  // such as a script's lock, which must not outlast the command
};

}  // namespace neap::cli::pcluster
