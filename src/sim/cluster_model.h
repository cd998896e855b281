#pragma once

// The real keeper between the two models. It checks the invariants that must hold at every moment.

#include <memory>

#include "fleet/keeper.h"
#include "sim/cloud_model.h"
#include "sim/slurm_model.h"

namespace neap::sim {

class ClusterModel final : fleet::Surroundings, provider::Instances {
 public:
  // `trace` gets a line for all that happens, if it is set.
  ClusterModel(std::uint64_t seed, PlantedBug bug, std::function<void(const std::string&)> trace = {});

  void create(const Spec& spec);
  // A few seconds pass, and the controller makes a pass if it runs.
  void step() { step(dice.seconds(1, 4)); }
  void step(Duration stride);
  void crash_controller(Duration downtime);
  // Before `create`.
  void set_time(Time time) { now_ = time; }
  // Steps until `done`. False if `patience` runs out, or an invariant is broken.
  bool run_until(const std::function<bool()>& done, Duration patience);

  void violate(std::string what);
  void note(const std::string& what) const;
  ModelInstance* instance_of(const NodeName& node);
  Time time() const { return now_; }
  // When a clean-up last began to hang. Until a job ends on it, such an instance works, and nobody can tell it apart.
  Time last_stuck() const { return last_stuck_; }
  const fleet::Ledger& ledger() const { return ledger_; }
  const Scheduling& slurm_configuration() const { return configured_; }

  Dice dice;
  Mishaps mishaps{dice};
  CloudModel cloud{dice, mishaps};
  SlurmModel slurm;
  Desired desired;
  Prices prices;
  Status status;
  std::function<void()> after_launch;  // of any instance
  std::string violation;               // the first
  Time disk_full_until;
  bool forgives_harm = false;  // Slurm's state has been forged, so it is no guide to which nodes are busy

 private:
  struct Crash {};
  struct Disk;
  // The head's agent attends to nothing else meanwhile.
  struct Taking {
    std::shared_ptr<const fleet::Agenda> agenda;
    Time since;
  };

  Time now() override { return now_; }
  std::string new_token() override { return std::to_string(++tokens_); }
  fleet::World recall() override;
  Result<> record(const fleet::Records& records) override;
  void serve(std::shared_ptr<const fleet::Agenda> agenda) override { agenda_ = std::move(agenda); }
  Result<slurm::NodeReports> read_nodes() override;
  Result<std::vector<slurm::Job>> read_jobs() override;
  Result<> change_nodes(std::span<const NodeName> nodes, slurm::Transition transition,
                        std::string_view reason) override;
  Result<> change_jobs(std::span<const slurm::JobId> jobs, slurm::JobChange change) override;
  provider::Instances& instances() override { return *this; }

  void follow(const Desired& /*desired*/) override {}
  Result<std::vector<provider::Instance>> list(std::span<const InstanceId> known) override;
  Result<provider::LaunchOutcome> launch(const provider::LaunchRequest& request) override;
  Result<> terminate(std::span<const InstanceId> ids) override;
  Result<std::string> console_output(const InstanceId& /*id*/) override { return ""; }

  // Anything may crash between two of the controller's actions, and Slurm may move on.
  void between_actions();
  Result<> reach_slurm();
  void check_harmless(const NodeName& node, std::string_view action);
  void tick_slurm();
  void tick_agent(ModelInstance& instance, const fleet::Binding& binding);
  void tick_head(ModelInstance& head, const fleet::Goal& goal);
  // False while it waits.
  bool take_configuration(ModelInstance& head);
  void run_controller();

  const PlantedBug bug_;
  const std::function<void(const std::string&)> trace_;
  Time now_{std::chrono::years(50)};
  fleet::Ledger ledger_;
  std::unique_ptr<fleet::Keeper> keeper_;
  std::shared_ptr<const fleet::Agenda> agenda_;
  Time controller_starts_;
  Time slurmctld_starts_;
  Scheduling configured_;
  std::optional<Taking> taking_;
  std::optional<SlurmModel> saved_slurm_;  // what a crash goes back to
  Time slurm_saved_;
  std::set<NodeName> seen_busy_;            // when Slurm was last read
  std::map<std::string, int> launched_by_;  // token
  std::set<InstanceId> stuck_;
  Time last_stuck_;
  int tokens_ = 0;
};

}  // namespace neap::sim
