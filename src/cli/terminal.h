#pragma once

// Questions and progress, on standard error.

#include "cli/arguments.h"
#include "deploy/deployer.h"

namespace neap::cli {

void tell(std::string_view text);
bool can_ask();
// None at the end of the input.
std::optional<std::string> ask(std::string_view question);
// Fails unless the user says yes, or said --yes.
Result<> confirm(const Arguments& arguments, std::string_view question);

class Progress {
 public:
  // With the time since it was made.
  void say(std::string_view what) const;
  // The same, if it is news or the last line is 15 s old.
  void update(const std::string& what);
  deploy::Progress for_deployer();

 private:
  Time began_ = now();
  std::string last_;
  Deadline repeat_{0s};
};

}  // namespace neap::cli
