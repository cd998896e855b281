#pragma once

#include "controller/operator_access.h"
#include "controller/publisher.h"
#include "controller/roster.h"
#include "provider/provider.h"
#include "slurm/installation.h"

namespace neap::controller {

// Observe, plan, act, report.
class Loop {
 public:
  Loop(const Spec& spec, Roster& roster, provider::HeadView& provider, slurm::Installation slurm, BootData boot);

  // One pass. Gives how long the next can wait if nothing happens.
  Duration pass();

 private:
  fleet::World observe();
  void list_instances(fleet::World& world);
  void act(const fleet::Plan& plan);
  Result<> launch(const fleet::Launch& launch, const fleet::World& world, std::span<const fleet::Assessed> nodes);
  void release_abandoned_jobs();
  void report(const fleet::World& world, std::span<const fleet::Assessed> nodes);
  // Notes a failure for the status, and goes on.
  bool attempt(std::string_view code, std::string_view what, const Result<>& result);

  Roster& roster_;
  provider::Instances& instances_;
  const provider::Pace pace_;
  Publisher publisher_;
  OperatorAccess access_;
  const slurm::Installation slurm_;
  const BootData boot_;
  const std::vector<fleet::Goal> goals_;
  const std::string spec_digest_;
  std::optional<std::map<InstanceId, provider::Instance>> listing_;
  Time listed_;
  std::vector<Finding> troubles_;
  std::vector<Finding> logged_troubles_;
  bool has_been_ready_ = false;
};

}  // namespace neap::controller
