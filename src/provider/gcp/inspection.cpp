#include "provider/gcp/inspection.h"

#include <algorithm>

#include "base/text.h"
#include "provider/gce_shapes.h"
#include "provider/gcp/bucket_store.h"
#include "spec/gcp_zones.h"
#include "spec/secrets.h"

namespace neap::provider::gcp {
namespace {

constexpr std::size_t most_permissions = 100;

bool has_store(const Spec& spec, GcpStoreKind kind) {
  return std::ranges::count(spec.gcp.stores, kind, &GcpStore::kind) > 0;
}

std::string metric_word(std::string_view text) {
  std::string word;
  for (const unsigned char c : text) word += c == '-' ? '_' : static_cast<char>(std::toupper(c));
  return word;
}

// What one VM takes of each quota that the region has.
std::map<std::string, std::int64_t> charges_of(const Machine& machine, const std::map<std::string, Value>& quotas) {
  const std::string& type = machine.instance_types.at(0);
  const Shape shape = gce_shape(type).value_or(KnownShape{}).shape;
  // Spot VMs draw on the ordinary quotas until a project is granted some for them.
  const auto metric = [&](const std::string& ordinary, const std::string& preemptible) {
    const auto granted = quotas.find("PREEMPTIBLE_" + preemptible);
    const bool is_spot = machine.gcp.market != GcpMarket::standard;
    return is_spot && granted != quotas.end() && granted->second["limit"].number() > 0 ? granted->first : ordinary;
  };
  const std::string family = metric_word(split(type, '-')[0]);
  std::map<std::string, std::int64_t> charges{{"INSTANCES", 1}};
  if (quotas.contains(family + "_CPUS")) {
    charges[metric(family + "_CPUS", "CPUS")] = shape.vcpus;
  } else if (family == "N1" || family == "E2" || family == "CUSTOM") {
    charges[metric("CPUS", "CPUS")] = shape.vcpus;
  }
  const std::string_view model = shape.gpus > 0 ? shape.gpu_model : split(machine.gcp.accelerator_type, '-').back();
  const std::string cards = fmt::format("NVIDIA_{}_GPUS", metric_word(model));
  charges[metric(cards, cards)] = shape.gpus + machine.gcp.accelerators;
  std::vector<GcpDisk> disks = machine.gcp.disks;
  disks.push_back(machine.gcp.boot);
  for (const GcpDisk& disk : disks) {
    if (disk.type.starts_with("pd-"))
      charges[disk.type == "pd-standard" ? "DISKS_TOTAL_GB" : "SSD_TOTAL_GB"] += disk.size_gb;
  }
  charges["IN_USE_ADDRESSES"] = std::ranges::count(machine.gcp.interfaces, true, &GcpInterface::is_public);
  return charges;
}

Result<> check_apis(const Site& site, const Spec& spec, std::vector<Finding>& findings) {
  for (const auto& api : apis_needed(spec)) {
    const auto service = site.api->get(site.link("services/" + api), Service::service_usage);
    if (failed_with(service, {"denied", "api_disabled"})) {
      findings.push_back({"not_checked", Severity::warning,
                          fmt::format("cannot tell whether {} is enabled: {}", api, service.error().cause),
                          "enable serviceusage.googleapis.com, and grant yourself serviceusage.services.get"});
    } else if (NEAP_TRY(service)["state"].text() != "ENABLED") {
      findings.push_back({"api_disabled", Severity::error, fmt::format("{} is not enabled in {}", api, site.project),
                          fmt::format("run gcloud services enable {} --project {}", api, site.project)});
    }
  }
  return {};
}

Result<> check_permissions(const Site& site, const Spec& spec, std::vector<Finding>& findings) {
  std::set<std::string> lacking = permissions_needed(spec);
  for (const auto& asked : batches_of(std::vector(lacking.begin(), lacking.end()), most_permissions)) {
    const Value reply = NEAP_TRY(site.api->call({.method = "POST",
                                                 .path = fmt::format("projects/{}:testIamPermissions", site.project),
                                                 .service = Service::resource_manager,
                                                 .body = object({{"permissions", asked}})}));
    for (const auto& held : reply["permissions"].texts()) lacking.erase(held);
  }
  if (lacking.empty()) return {};
  findings.push_back({"permission_missing", Severity::error,
                      fmt::format("in {} you lack {}", site.project, fmt::join(lacking, ", ")),
                      "ask the project's owner for the roles that docs/gcp.md lists"});
  return {};
}

Result<> check_quotas(const Site& site, const Spec& spec, std::vector<Finding>& findings) {
  std::set<std::string> regions;
  for (const Group& group : groups_of(spec)) regions.insert(region_of(group.machine.gcp.zones.at(0)));
  // A cluster that runs is itself part of what is in use.
  const bool exists = BucketStore(site).get(store_key::desired).value_or(std::nullopt).has_value();
  for (const auto& region : regions) {
    Value::List quotas = NEAP_TRY(site.api->get(site.link("regions/" + region)))["quotas"].items();
    if (exists)
      std::ranges::transform(quotas, quotas.begin(),
                             [](const Value& each) { return each.with(object({{"usage", 0}})); });
    std::ranges::move(quota_findings(spec, region, quotas), std::back_inserter(findings));
  }
  return {};
}

}  // namespace

std::set<std::string> apis_needed(const Spec& spec) {
  std::set<std::string> apis(spec.gcp.services.begin(), spec.gcp.services.end());
  apis.insert({api_of(Service::compute), api_of(Service::iam)});
  if (has_store(spec, GcpStoreKind::filestore)) apis.insert(api_of(Service::file));
  if (has_store(spec, GcpStoreKind::lustre)) apis.insert(api_of(Service::lustre));
  if (!spec.gcp.peerings.empty()) apis.insert(api_of(Service::service_networking));
  if (!secrets_of(spec).empty()) apis.insert(api_of(Service::secret_manager));
  return apis;
}

std::set<std::string> permissions_needed(const Spec& spec) {
  std::set<std::string> all;
  const auto add = [&](bool is_needed, std::string_view subjects, std::string_view verbs) {
    for (const auto subject : is_needed ? words_of(subjects) : std::vector<std::string_view>{}) {
      for (const auto verb : words_of(verbs)) all.insert(fmt::format("{}.{}", subject, verb));
    }
  };
  const std::vector<Group> groups = groups_of(spec);
  const auto any_machine = [&](auto test) {
    return std::ranges::any_of(groups, [&](const Group& each) { return test(each.machine.gcp); });
  };
  constexpr auto lifecycle = "create get delete";
  add(true,
      "compute.networks compute.subnetworks compute.firewalls compute.routers compute.addresses "
      "compute.globalAddresses "
      "compute.resourcePolicies compute.instanceTemplates compute.disks compute.instances iam.serviceAccounts "
      "storage.buckets",
      "list");
  add(true, "compute.instances compute.disks compute.instanceTemplates", lifecycle);
  add(true, "compute.instances", "setLabels setMetadata setServiceAccount start getSerialPortOutput");
  add(true, "compute.addresses", "createInternal deleteInternal useInternal");
  add(true, "compute.disks", "use setLabels");
  // Owners and editors hold the rest through each bucket's own policy, which a test of the project does not see.
  add(true, "storage.buckets", "create delete");
  add(true, "iam.serviceAccounts", "actAs");
  const bool makes_accounts =
      !spec.gcp.accounts.empty() || any_machine([](const GcpMachine& each) { return each.account.empty(); });
  add(makes_accounts, "iam.serviceAccounts", "create get update delete getIamPolicy setIamPolicy");
  add(makes_accounts, "resourcemanager.projects", "getIamPolicy setIamPolicy");
  add(!spec.gcp.networks.empty(), "compute.networks compute.subnetworks compute.routers compute.addresses", lifecycle);
  const bool makes_a_secret = secrets_of(spec).contains(blueprint_secret);
  add(makes_a_secret, "secretmanager.secrets", "create get update delete getIamPolicy setIamPolicy");
  add(makes_a_secret, "secretmanager.versions", "add access");
  add(!spec.gcp.firewalls.empty(), "compute.firewalls", "create update delete");
  add(!spec.gcp.peerings.empty(), "servicenetworking.services", "addPeering");
  add(any_machine([](const GcpMachine& each) { return each.is_compact; }), "compute.resourcePolicies", lifecycle);
  add(has_store(spec, GcpStoreKind::filestore), "file.instances", "create get list update delete");
  add(has_store(spec, GcpStoreKind::lustre), "lustre.instances", "create get list update delete");
  return all;
}

std::vector<Finding> quota_findings(const Spec& spec, const std::string& region, const Value& quotas) {
  std::map<std::string, Value> by_metric;
  for (const Value& each : quotas.items()) by_metric[each["metric"].text()] = each;
  std::map<std::string, std::int64_t> least;
  std::map<std::string, std::int64_t> most;
  for (const Group& group : groups_of(spec)) {
    if (region_of(group.machine.gcp.zones.at(0)) != region || !group.machine.gcp.reservation.empty()) continue;
    for (const auto& [metric, amount] : charges_of(group.machine, by_metric)) {
      least[metric] += amount * std::ssize(group.static_nodes);
      most[metric] += amount * (std::ssize(group.static_nodes) + std::ssize(group.dynamic_nodes));
    }
  }
  std::vector<Finding> findings;
  for (const auto& [metric, quota] : by_metric) {
    const std::int64_t limit = quota["limit"].number();
    const std::int64_t free = std::max<std::int64_t>(limit - quota["usage"].number(), 0);
    if (limit < 0 || most[metric] <= free) continue;
    const bool stops_it = least[metric] > free;
    findings.push_back({"quota", stops_it ? Severity::error : Severity::warning,
                        fmt::format("the quota {} in {} leaves {}, and {} {}", metric, region, free,
                                    stops_it ? "the nodes that are always up need" : "all nodes at once would need",
                                    stops_it ? least[metric] : most[metric]),
                        "ask Google for a higher quota, or for fewer or smaller nodes in the blueprint"});
  }
  return findings;
}

Result<std::vector<Finding>> inspect_project(const Site& site, const Spec& spec) {
  std::vector<Finding> findings;
  NEAP_TRY(check_apis(site, spec, findings));
  NEAP_TRY(check_permissions(site, spec, findings));
  const auto checked = check_quotas(site, spec, findings);
  // What has been found already says why.
  if (!has_errors(findings)) NEAP_TRY(checked);
  return findings;
}

}  // namespace neap::provider::gcp
