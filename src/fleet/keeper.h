#pragma once

// One pass over the cluster: observe, plan, act. The controller gives it the real world, and the simulation a model.

#include <memory>

#include "fleet/meter.h"
#include "fleet/plan.h"
#include "provider/provider.h"

namespace neap::fleet {

class Surroundings {
 public:
  virtual ~Surroundings() = default;
  virtual Time now() = 0;
  virtual std::string new_token() = 0;
  // The ledger, the agents' words and silences, and the state of the head's disks.
  virtual World recall() = 0;
  virtual Result<> record(const Records& records) = 0;
  // From now on agents are given this.
  virtual void serve(std::shared_ptr<const Agenda> agenda) = 0;
  virtual Result<slurm::NodeReports> read_nodes() = 0;
  virtual Result<std::vector<slurm::Job>> read_jobs() = 0;
  virtual Result<> change_nodes(std::span<const NodeName> nodes, slurm::Transition transition,
                                std::string_view reason) = 0;
  virtual Result<> change_jobs(std::span<const slurm::JobId> jobs, slurm::JobChange change) = 0;
  virtual provider::Instances& instances() = 0;
};

struct Pass {
  Status status;
  std::vector<Event> events;
  std::map<NodeName, std::string> consoles;  // of nodes that failed unheard
  Duration pause{};                          // until the next, if nothing happens
};

class Keeper {
 public:
  // `boot` is what nodes are launched with.
  Keeper(Surroundings& surroundings, provider::Pace pace, BootData boot, std::string program)
      : around_(surroundings), pace_(pace), boot_(std::move(boot)), program_(std::move(program)) {}

  // Must succeed once before the first pass.
  // `secrets` differs whenever those that nodes are given do.
  Result<> heed(const Desired& desired, std::string site_settings, std::string secrets = {});
  // Without any, and without a cap, nothing is metered.
  void set_prices(const Prices& prices);
  Pass pass();

 private:
  void serve(Scheduling scheduling, int revision);
  void serve_layout_if_ripe(World& world);
  void observe(World& world);
  void list_instances(World& world);
  void draw_up_budget(World& world);
  void read_jobs(World& world, std::span<const Assessed> nodes);
  void read_consoles(World& world, std::span<const Assessed> nodes);
  bool act(const Plan& plan);
  // False if the world has changed too much for this pass to go on launching.
  Result<bool> launch(const Launch& launch, const World& world, std::span<const Assessed> nodes);
  // Whether a Spot launch's refusal is to be answered on demand, rather than by closing its nodeset.
  bool turns_to_on_demand(const Goal& goal, const PendingLaunch& asked, const provider::LaunchOutcome& outcome);
  Result<> abandon(const PendingLaunch& launch, const World& world);
  void tell(const News& news, std::span<const NodeName> nodes);
  // Notes a failure for the status, and goes on.
  bool attempt(std::string_view code, std::string_view what, const Result<>& result);

  Surroundings& around_;
  const provider::Pace pace_;
  const BootData boot_;
  const std::string program_;
  Desired desired_;
  std::string site_settings_;
  std::string secrets_;
  std::shared_ptr<const Agenda> agenda_;

  bool layout_is_unserved_ = false;
  Time layout_due_;
  Time updated_;
  std::map<NodeName, Spell> spells_;
  std::optional<std::map<InstanceId, provider::Instance>> listing_;
  Time listed_;
  std::optional<ClusterState> unsettled_ = ClusterState::creating;

  Prices prices_;
  Meter meter_;
  std::map<GroupName, Reserve> reserves_;
  std::map<GroupName, Time> spot_shortages_;

  std::vector<Finding> troubles_;
  std::set<std::string> told_troubles_;
  Pass pass_;
};

}  // namespace neap::fleet
