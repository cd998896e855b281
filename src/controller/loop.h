#pragma once

#include "controller/head.h"
#include "controller/operator_access.h"
#include "controller/publisher.h"
#include "controller/wishes.h"
#include "fleet/metrics.h"

namespace neap::controller {

// Reads the store, has the keeper make a pass, and reports.
class Loop {
 public:
  Loop(Wishes& wishes, Roster& roster, provider::HeadView& provider, provider::NodeEnvironment& environment,
       slurm::Installation slurm, const BootData& boot, std::string program);

  // Must succeed once before the first pass.
  Result<> heed();
  // One pass. Gives how long the next can wait if nothing happens.
  Duration pass();
  // For any thread.
  std::string metrics() const;

 private:
  Result<std::string> fetch_program(const std::string& digest);
  // Nodes of the other architecture must find theirs here before they hear of it.
  Result<> stock_foreign_program();
  // Returns only if this is the program that is wanted, or it cannot be had.
  Result<> become_wanted_program();
  void release_abandoned_jobs();
  void report(fleet::Pass pass);

  Wishes& wishes_;
  Roster& roster_;
  provider::ObjectStore& store_;
  provider::Bulletin* bulletin_;
  provider::NodeEnvironment& environment_;
  const std::string program_;
  Head head_;
  fleet::Keeper keeper_;
  Publisher publisher_;
  OperatorAccess access_;
  Vault vault_;
  std::vector<Finding> unread_secrets_;
  std::set<GroupName> pools_with_keys_;
  Deadline next_program_{0s};
  Deadline next_look_at_jobs_{0s};
  Result<> program_outcome_;
  std::string stocked_;  // the digest of layout::foreign_program
  std::string logged_;

  mutable std::mutex mutex_;
  Status status_;
  fleet::Counters counters_;
};

}  // namespace neap::controller
