#include "controller/head.h"

#include "base/digest.h"
#include "base/hostlist.h"
#include "base/log.h"

namespace neap::controller {
namespace {

// Slurm's clients would keep knocking for many seconds, and the pass would wait.
Result<> check_listening() {
  if (slurm::slurmctld_listens()) return {};
  return fail("slurm_unreachable", "slurmctld is not running");
}

Result<> logged(Result<> outcome) {
  if (!outcome) log("{}", outcome.error().cause);
  return outcome;
}

}  // namespace

std::string Head::new_token() { return random_hex(32); }

fleet::World Head::recall() {
  disks_.look();
  fleet::World world = roster_.snapshot();
  world.full_disk = disks_.full();
  return world;
}

Result<slurm::NodeReports> Head::read_nodes() {
  NEAP_TRY(check_listening());
  return slurm::read_nodes(slurm_);
}

Result<std::vector<slurm::Job>> Head::read_jobs() {
  NEAP_TRY(check_listening());
  return slurm::read_jobs(slurm_);
}

Result<> Head::change_nodes(std::span<const NodeName> nodes, slurm::Transition transition, std::string_view reason) {
  log("scontrol update state={} nodename={}", name_of(transition), hostlist_of(nodes));
  return logged(slurm::change_nodes(slurm_, nodes, transition, reason));
}

Result<> Head::change_jobs(std::span<const slurm::JobId> jobs, slurm::JobChange change) {
  log("{} job {}", change == slurm::JobChange::requeue ? "requeueing" : "lifting the delay of", fmt::join(jobs, ","));
  return logged(slurm::change_jobs(slurm_, jobs, change));
}

}  // namespace neap::controller
