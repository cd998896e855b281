#pragma once

// Adds up what a cluster costs. An instance counts from its launch until its binding is dropped, and the sum is
// recorded before that, so a controller that starts anew can make up all that it has missed.

#include "fleet/node.h"

namespace neap::fleet {

class Meter {
 public:
  void follow(const Desired& desired, Prices prices);
  bool is_on() const { return is_on_; }

  // Brings the sum up to `world.now`, and sets the world's tariffs, allowances and closures by it.
  void read(World& world);
  // Whether it is time to look who uses the nodes.
  bool wants_jobs(std::span<const Assessed> nodes) const;
  // Gives what busy nodes have cost since the last call to the jobs that have them.
  void share_out(const std::vector<slurm::Job>& jobs);
  // For instances that a repeated launch has turned out to have made, at the earliest when it was first asked for.
  void make_up(const PendingLaunch& launch, std::size_t instances);

  const Spend& spend() const { return *spend_; }
  // With no more jobs than a status can hold.
  Spend report() const;

 private:
  struct Use {
    Estimate owed;                // since the jobs were last seen
    std::vector<JobSpend> users;  // those that it had then, with their share as their cost
  };

  const Cost& hour_of(const Binding& binding, const World& world);
  void charge(const GroupName& group, const Cost& hour, Time from);
  void read_bindings(const World& world, Time last);
  void read_strays(const World& world, Time last);
  void set_limits(World& world) const;

  Prices prices_;
  Caps caps_;
  Caps trial_caps_;
  bool is_on_ = false;
  Cost standing_;
  std::map<GroupName, Tariff> tariffs_;
  std::map<GroupName, std::pair<Machine, std::string>> machines_;  // with their digests
  std::map<std::tuple<GroupName, bool, std::string>, Cost> hours_;

  std::optional<Spend> spend_;
  Time month_start_;
  std::map<NodeName, Use> uses_;
  std::set<NodeName> required_;
  Time next_sample_;
  Time sampled_;
};

}  // namespace neap::fleet
