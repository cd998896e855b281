#pragma once

#include "controller/disks.h"
#include "controller/roster.h"
#include "fleet/keeper.h"

namespace neap::controller {

// The real world, as the keeper sees it from the head node.
class Head final : public fleet::Surroundings {
 public:
  Head(Roster& roster, provider::Instances& instances, slurm::Installation slurm)
      : roster_(roster), instances_(instances), slurm_(std::move(slurm)) {}

  Time now() override { return neap::now(); }
  std::string new_token() override;
  fleet::World recall() override;
  Result<> record(const fleet::Records& records) override { return roster_.record(records); }
  void serve(std::shared_ptr<const fleet::Agenda> agenda) override;
  Result<slurm::NodeReports> read_nodes() override;
  Result<std::vector<slurm::Job>> read_jobs() override;
  Result<> change_nodes(std::span<const NodeName> nodes, slurm::Transition transition,
                        std::string_view reason) override;
  Result<> change_jobs(std::span<const slurm::JobId> jobs, slurm::JobChange change) override;
  provider::Instances& instances() override { return instances_; }

  const Disks& disks() const { return disks_; }

 private:
  Result<> check_reachable() const;

  Roster& roster_;
  provider::Instances& instances_;
  const slurm::Installation slurm_;
  Disks disks_;
  std::shared_ptr<const fleet::Agenda> agenda_;
  Deadline restart_{0s};  // until then, the head's agent is about to stop slurmctld
};

}  // namespace neap::controller
