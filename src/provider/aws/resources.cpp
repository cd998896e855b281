#include "provider/aws/resources.h"

#include <algorithm>
#include <array>
#include <set>

#include "base/parallel.h"
#include "provider/aws/capacity/kinds.h"
#include "provider/aws/inspection/inspection.h"
#include "provider/aws/kinds.h"
#include "provider/aws/resolve.h"
#include "provider/aws/services/kinds.h"
#include "provider/aws/services/resolve.h"
#include "provider/aws/storage/holdings.h"
#include "spec/secrets.h"

namespace neap::provider::aws {
namespace {

constexpr std::array kinds{&store_kind,
                           &role_kind,
                           &instance_profile_kind,
                           &security_group_kind,
                           &interface_kind,
                           &address_kind,
                           &launch_template_kind,
                           &volume_kind,
                           &instance_kind,
                           &ebs_kind,
                           &snapshot_kind,
                           &attachments_kind,
                           &efs_kind,
                           &lustre_kind,
                           &storage_group_kind,
                           &storage_rules_kind,
                           &placement_group_kind,
                           &hosted_zone_kind,
                           &dns_records_kind,
                           &load_balancer_kind,
                           &target_group_kind,
                           &log_group_kind,
                           &alarm_kind,
                           &dashboard_kind,
                           &archive_kind};

const Kind& kind_of(const ResourceKey& key) { return **std::ranges::find(kinds, key.kind, &Kind::name); }

}  // namespace

Result<Spec> AwsResources::resolve(Spec spec, const std::optional<Spec>& before) {
  return resolve_spec(site_, std::move(spec), before);
}

std::vector<Endpoint> AwsResources::endpoints(const Spec& spec) const {
  const std::string s3 = site_.api->public_endpoint(ApiService::s3);
  std::set<Endpoint> all{{site_.api->public_endpoint(ApiService::ec2), "the head launches nodes"},
                         {s3, "the head uses the cluster's store"}};
  for (const auto& group : groups_of(spec)) {
    const Actions& actions = group.machine.actions;
    for (const auto* scripts : {&actions.on_start, &actions.on_configured, &actions.on_updated}) {
      for (const auto& [source, args, digest] : *scripts) {
        const bool from_web = digest.empty() && source.starts_with("https://");
        all.insert({from_web ? source.substr(0, source.find('/', 8)) : s3,
                    fmt::format("{} fetches scripts", owner_of(group))});
      }
    }
  }
  if (std::ranges::any_of(spec.mounts, is_located_in_store))
    all.insert({s3, "nodes look up the file systems that neap makes"});
  for (auto& endpoint : service_endpoints(site_, spec)) all.insert(std::move(endpoint));
  for (const auto& name : secrets_of(spec)) {
    const ApiService service = name.contains(":ssm:") ? ApiService::ssm : ApiService::secrets;
    all.insert({site_.api->public_endpoint(service), "the head reads secrets"});
  }
  return {all.begin(), all.end()};
}

std::vector<Resource> AwsResources::graph(const Desired& desired) const { return graph_of(desired); }

Result<std::vector<Found>> AwsResources::find() {
  std::array<std::vector<Found>, kinds.size()> by_kind;
  std::vector<Task> tasks;
  tasks.reserve(kinds.size());
  for (std::size_t i = 0; i < kinds.size(); ++i) {
    tasks.push_back({.run = [&, i]() -> Result<> {
      by_kind[i] = NEAP_TRY(kinds[i]->find(site_));
      return {};
    }});
  }
  NEAP_TRY(run_in_parallel(tasks));
  std::vector<Found> all;
  for (std::size_t i = 0; i < kinds.size(); ++i) {
    for (auto& found : by_kind[i]) {
      if (found.nature != Nature::node) found.stage = kind_of(found.key).stage;
      all.push_back(std::move(found));
    }
  }
  return all;
}

Result<std::vector<Finding>> AwsResources::inspect(const Inspection& inspection) {
  return inspect_account(site_, inspection.spec, endpoints(inspection.spec));
}

Result<Found> AwsResources::create(const Resource& resource, const Desired& desired, const Inventory& made) {
  const Found bare{.key = resource.key, .id = NEAP_TRY(kind_of(resource.key).create({site_, resource, desired, made}))};
  // The store is made before there can be a lease, and finished under it.
  return resource.key == store_resource ? bare : update(resource, bare, desired, made);
}

Result<Found> AwsResources::update(const Resource& resource, const Found& found, const Desired& desired,
                                   const Inventory& made) {
  const Kind& kind = kind_of(resource.key);
  NEAP_TRY(kind.finish({site_, resource, desired, made}, found.id));
  return Found{.key = resource.key, .id = found.id, .marks = resource.marks, .stage = kind.stage};
}

Result<> AwsResources::remove(const Found& found) { return kind_of(found.key).remove(site_, found); }

}  // namespace neap::provider::aws
