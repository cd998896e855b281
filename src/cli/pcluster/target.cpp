#include "cli/pcluster/target.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "deploy/lease.h"
#include "deploy/steps.h"

namespace neap::cli::pcluster {
namespace {

Path mark_path(const NamedCluster& named) {
  const provider::Location& location = named.cluster.location;
  return location.home / "deleting" / fmt::format("{}.{}", named.name, location.region);
}

}  // namespace

Result<DeletionMark> DeletionMark::set(const NamedCluster& named) {
  const Path path = mark_path(named);
  NEAP_TRY(make_directory(path.parent_path()));
  Fd file = NEAP_TRY(open_file(path, O_RDWR | O_CREAT));
  struct flock shared{.l_type = F_RDLCK};
  NEAP_TRY(checked(fcntl(file.get(), F_OFD_SETLK, &shared), fmt::format("lock {}", path)));
  return DeletionMark(path, std::move(file));
}

bool DeletionMark::is_set(const NamedCluster& named) {
  const auto file = open_file(mark_path(named), O_RDONLY);
  struct flock probe{.l_type = F_WRLCK};
  return file && fcntl(file->get(), F_OFD_GETLK, &probe) == 0 && probe.l_type != F_UNLCK;
}

DeletionMark::~DeletionMark() {
  if (lock_) unlink(path_.c_str());
}

// The record is read first and the mark before that: each is written later than what is read after it.
Result<> Target::look() {
  seen = {.is_being_deleted_here = DeletionMark::is_set(*this)};
  seen.last = NEAP_TRY(last_operation(*cluster.store));
  if (auto health = deploy::examine(cluster, name)) {
    seen.health = *std::move(health);
  } else if (health.error().code != "no_such_cluster" && !seen.last.is_running && !seen.is_being_deleted_here) {
    return Failure(health.error());
  }
  if (!seen.last.operation && !seen.health && !seen.is_being_deleted_here) {
    seen.lease = NEAP_TRY(deploy::last_lease(*cluster.store));
    seen.is_leased = seen.lease && deploy::is_in_force(*seen.lease);
    const auto parts = deploy::teardown_of(NEAP_TRY(cluster.resources->find()), false).removed;
    seen.has_parts = std::ranges::any_of(parts, [](const auto& each) { return each.key != provider::store_resource; });
  }
  standing = standing_of(seen);
  return {};
}

std::string arn_of(const provider::Location& location, const Spec& spec, std::string_view id) {
  return fmt::format("arn:neap:{}:{}:{}:stack/{}/{}", name_of(location.provider), location.region, spec.aws.account,
                     spec.name, id);
}

std::string Target::arn() const {
  if (seen.last.operation) return seen.last.operation->arn;
  if (seen.health) return arn_of(cluster.location, seen.health->desired.spec, seen.health->desired.incarnation.text());
  return arn_of(cluster.location, {.name = name}, "unknown");
}

Document Target::summary() const {
  return {{"clusterName", name.text()},
          {"cloudformationStackStatus", standing->stack_status()},
          {"cloudformationStackArn", arn()},
          {"region", region},
          {"version", release},
          {"clusterStatus", standing->cluster_status()},
          {"scheduler", {{"type", "slurm"}}}};
}

std::string region_asked(const Request& request) {
  if (request.given.has("--region")) return request.given.value("--region");
  return environment_variable("AWS_REGION").value_or(environment_variable("AWS_DEFAULT_REGION").value_or(""));
}

Result<provider::Location> place_asked(const Request& request) {
  return location_of(*request.arguments.provider, region_asked(request), "");
}

Result<Target> look_at(const Request& request, const provider::Location& location, const ClusterName& name) {
  Target target{{name, NEAP_TRY(provider::open_cluster(location, name))}};
  NEAP_TRY(target.look());
  const std::string own = target.seen.health ? target.seen.health->desired.spec.aws.region : "";
  for (const std::string& region : {target.cluster.location.region, request.given.value("--region"), own,
                                    region_asked(request), std::string("local")}) {
    if (target.region.empty()) target.region = region;
  }
  return target;
}

Result<Target> existing_target(const Request& request) {
  Arguments arguments = request.arguments;
  arguments.region = NEAP_TRY(place_asked(request)).region;
  Target target = NEAP_TRY(look_at(request, NEAP_TRY(location_named(arguments)), ClusterName(arguments.name)));
  if (target.standing) return target;
  return fail(
      "no_such_cluster",
      fmt::format("Cluster '{}' does not exist or belongs to an incompatible ParallelCluster major version. neap "
                  "looked {}, and knows only the clusters that it made.",
                  target.name, place_of(target.cluster.location)));
}

}  // namespace neap::cli::pcluster
