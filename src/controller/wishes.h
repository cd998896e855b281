#pragma once

#include "provider/provider.h"

namespace neap::controller {

// Follows what the operator has put in the store.
class Wishes {
 public:
  Wishes(provider::ObjectStore& store, provider::Pace pace) : store_(store), pace_(pace) {}

  // Reads the store if it is time to. After a failure, `desired` stays as it was.
  Result<> refresh();
  const Desired& desired() const { return desired_; }
  const Prices& prices() const { return prices_; }
  // An operator is at work, and may be waiting.
  bool is_attended() const { return !attention_.passed(); }

 private:
  bool doorbell_has_rung();
  Result<> read_prices();

  provider::ObjectStore& store_;
  const provider::Pace pace_;
  std::string text_;
  Desired desired_;
  Prices prices_;
  Deadline next_prices_{0s};
  Deadline next_look_{0s};
  Deadline attention_{0s};
  std::filesystem::file_time_type rung_;
};

}  // namespace neap::controller
