#include "controller/head.h"

#include "base/digest.h"
#include "base/hostlist.h"
#include "base/log.h"
#include "fleet/classify.h"
#include "spec/layout.h"

namespace neap::controller {
namespace {

Result<> logged(Result<> outcome) {
  if (!outcome) log("{}", outcome.error().cause);
  return outcome;
}

}  // namespace

// A client that finds the port closed knocks again each second, and the pass would wait.
Result<> Head::check_reachable() const {
  if (!restart_.passed()) return fail("slurm_unreachable", "slurmctld is being restarted");
  if (!slurm::slurmctld_listens()) return fail("slurm_unreachable", "slurmctld is not running");
  return {};
}

std::string Head::new_token() { return random_hex(32); }

fleet::World Head::recall() {
  disks_.look();
  fleet::World world = roster_.snapshot();
  world.full_disk = disks_.full();
  const AgentState* agent = fleet::head_agent(world);
  if (agent == nullptr || (agenda_ != nullptr && agent->layout == agenda_->layout)) restart_ = Deadline(0s);
  return world;
}

void Head::serve(std::shared_ptr<const fleet::Agenda> agenda) {
  if (agenda_ != nullptr && uptake_of(agenda_->scheduling, agenda->scheduling) == Uptake::restart)
    restart_ = Deadline(1s);
  agenda_ = agenda;
  roster_.serve(std::move(agenda));
}

Result<slurm::NodeReports> Head::read_nodes() {
  NEAP_TRY(check_reachable());
  return slurm::read_nodes(slurm_);
}

Result<std::vector<slurm::Job>> Head::read_jobs() {
  NEAP_TRY(check_reachable());
  return slurm::read_jobs(slurm_);
}

Result<> Head::change_nodes(std::span<const NodeName> nodes, slurm::Transition transition, std::string_view reason) {
  log("scontrol update state={} nodename={}", name_of(transition), hostlist_of(nodes));
  return logged(slurm::change_nodes(slurm_, nodes, transition, reason));
}

Result<> Head::change_jobs(std::span<const slurm::JobId> jobs, slurm::JobChange change) {
  const std::string_view doing = change == slurm::JobChange::requeue   ? "requeueing"
                                 : change == slurm::JobChange::release ? "releasing"
                                                                       : "lifting the delay of";
  log("{} job {}", doing, fmt::join(jobs, ","));
  return logged(slurm::change_jobs(slurm_, jobs, change));
}

}  // namespace neap::controller
