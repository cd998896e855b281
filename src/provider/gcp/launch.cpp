#include "provider/gcp/launch.h"

#include <algorithm>

#include "base/digest.h"
#include "provider/cloud/guest/first_boot.h"
#include "provider/gcp/client/refusal.h"
#include "provider/gcp/machine_body.h"
#include "spec/gcp_zones.h"

namespace neap::provider::gcp {
namespace {

constexpr int most_in_one_call = 5000;
constexpr auto action = "launch it";

Value properties_of(const Batch& batch) {
  BootData boot = batch.request.boot;
  boot.cluster = batch.spec.name;
  return object({{"description", description_of({batch.spec.name, batch.group.name.text(), {batch.incarnation}})},
                 {"labels", node_labels(batch.spec.name, batch.group)},
                 {"metadata", metadata_of(batch.group.machine.gcp, node_boot_script(boot, "firewall rules"))}});
}

bool has_own_address(const Batch& batch) {
  return std::ranges::any_of(batch.group.machine.gcp.interfaces,
                             [](const GcpInterface& each) { return !each.public_address.empty(); });
}

// VMs that are made in bulk cannot be given an address.
Call single_request(const Batch& batch, const std::string& zone) {
  return {
      .method = "POST",
      .path = fmt::format("projects/{}/zones/{}/instances", batch.spec.gcp.project, zone),
      .service = batch.source.service,
      .query = {{"requestId", request_id(batch.request.token + zone)}, {"sourceInstanceTemplate", batch.source.link()}},
      .body = properties_of(batch).with(object({{"name", names_in(batch).at(0)}}))};
}

Error as_refusal(Error error) {
  if (error.code == "denied")
    error.fix =
        "grant that permission to the head node's service account; in a Shared VPC it needs roles/compute.networkUser";
  if (error.code == "not_found") error.fix = "run neap up again";
  if (error.code != "no_capacity" && error.code != "quota" && error.code != "denied") error.code = "launch_refused";
  return error;
}

// After Google has forgotten the request's id, but not its VMs.
Result<LaunchOutcome> find_earlier(const Site& site, const Batch& batch) {
  const std::vector<std::string> names = names_in(batch);
  LaunchOutcome outcome;
  for (const Value& vm :
       NEAP_TRY(site.api->list_everywhere(site.project, "instances", {{"filter", cluster_filter(site.cluster)}}))) {
    if (std::ranges::count(names, vm["name"].text()) > 0)
      outcome.launched.push_back(instance_id(vm["name"].text(), last_part(vm["zone"].text())));
  }
  return outcome;
}

// Only each VM's own operation tells whether and where it was made, and why not.
Result<> add_zone(const Site& site, const Value& operation, const std::string& zone, LaunchOutcome& outcome) {
  const std::string filter = fmt::format(R"(operationGroupId = "{}")", operation["operationGroupId"].text());
  for (const Value& each : NEAP_TRY(site.api->list(
           {.path = site.link(fmt::format("zones/{}/operations", zone)), .query = {{"filter", filter}}}))) {
    if (each["operationType"].text() != "insert") continue;
    if (auto refusal = refusal_in_operation(each, action)) {
      outcome.refusal = std::move(refusal);
    } else if (!operation["error"].exists()) {
      outcome.launched.push_back(instance_id(last_part(each["targetLink"].text()), zone));
    }
  }
  return {};
}

Result<LaunchOutcome> outcome_of(const Site& site, const Batch& batch, const Value& operation) {
  const std::vector<std::string> names = names_in(batch);
  const auto& places = operation["instancesBulkInsertOperationMetadata"]["perLocationStatus"].members();
  LaunchOutcome outcome{.refusal = refusal_in_operation(operation, action)};
  if (operation["operationType"].text() == "insert") {
    if (!outcome.refusal) outcome.launched.push_back(instance_id(names[0], last_part(operation["zone"].text())));
    return outcome;
  }
  for (const auto& [place, counts] : places) {
    if (!outcome.refusal && counts["createdVmCount"].number() == std::ssize(names)) {
      for (const auto& name : names) outcome.launched.push_back(instance_id(name, last_part(place)));
      return outcome;
    }
  }
  for (const auto& [place, counts] : places) NEAP_TRY(add_zone(site, operation, last_part(place), outcome));
  if (!outcome.refusal && outcome.launched.size() < names.size()) {
    outcome.refusal = {"no_capacity",
                       fmt::format("Google made only {} of {} VMs", outcome.launched.size(), names.size()),
                       "wait, or allow more zones"};
  }
  return outcome;
}

Result<LaunchOutcome> ask(const Site& site, const Batch& batch, const Call& call) {
  const auto begun = site.api->call(call);
  if (!begun && (will_pass(begun.error()) || failed_with(begun, {"no_credentials", "no_metadata", "not_ready"})))
    return Failure(begun.error());
  LaunchOutcome outcome = begun ? NEAP_TRY(outcome_of(site, batch, NEAP_TRY(site.api->await_operation(*begun))))
                                : LaunchOutcome{.refusal = begun.error()};
  if (outcome.refusal && outcome.refusal->code == "exists") outcome = NEAP_TRY(find_earlier(site, batch));
  if (outcome.refusal) outcome.refusal = as_refusal(*outcome.refusal);
  std::ranges::sort(outcome.launched);
  return outcome;
}

}  // namespace

Labels node_labels(const ClusterName& cluster, const Group& group) {
  const Labels& own = group.machine.gcp.labels;
  return stamped_labels(own, {.cluster = cluster, .marks = {.digest = short_digest(Value(own).dump())}});
}

std::vector<std::string> names_in(const Batch& batch) {
  const std::string start = physical_name(batch.spec.name, batch.group.name.text());
  const std::string stem = fmt::format("{}-{}", start.substr(0, std::min<std::size_t>(start.rfind('-'), 44)),
                                       sha256_hex(batch.request.token).substr(0, 12));
  const int count = std::min(batch.request.count, has_own_address(batch) ? 1 : most_in_one_call);
  std::vector<std::string> names;
  names.reserve(count);
  for (int i = 0; i < count; ++i) names.push_back(fmt::format("{}-{}", stem, i));
  return names;
}

Call bulk_request(const Batch& batch, const std::string& zone, const std::vector<std::string>& zones_of_region) {
  const GcpMachine& machine = batch.group.machine.gcp;
  Value::Members names;
  for (auto& name : names_in(batch)) names.emplace(std::move(name), Value::Members{});
  const int count = static_cast<int>(names.size());
  // Google allows every zone that is not named.
  Value::Members zones;
  for (const auto& each : zones_of_region)
    zones["zones/" + each] = object({{"preference", std::ranges::count(machine.zones, each) > 0 ? "ALLOW" : "DENY"}});
  const Value placement = machine.is_compact ? list_of(placement_of(batch.spec, batch.group, zone).name) : Value();
  const std::string place = zone.empty() ? "regions/" + region_of(machine.zones.at(0)) : "zones/" + zone;
  return {.method = "POST",
          .path = fmt::format("projects/{}/{}/instances/bulkInsert", batch.spec.gcp.project, place),
          .service = batch.source.service,
          .query = {{"requestId", request_id(batch.request.token + zone)}},
          .body = object(
              {{"count", large(count)},
               {"minCount", large(std::clamp(batch.request.least, 1, count))},
               {"perInstanceProperties", names},
               {"sourceInstanceTemplate", batch.source.link()},
               {"instanceProperties", properties_of(batch).with(Value::Members{{"resourcePolicies", placement}})},
               {"locationPolicy",
                only_if(zone.empty(), object({{"locations", zones}, {"targetShape", machine.target_shape}}))}})};
}

Result<LaunchOutcome> launch_batch(const Site& site, const Batch& batch) {
  const GcpMachine& machine = batch.group.machine.gcp;
  if (machine.zones.size() > 1 && !machine.is_compact && !has_own_address(batch)) {
    std::vector<std::string> zones =
        NEAP_TRY(site.api->get(site.link("regions/" + region_of(machine.zones[0]))))["zones"].texts();
    std::ranges::transform(zones, zones.begin(), last_part);
    return ask(site, batch, bulk_request(batch, "", zones));
  }
  // A placement policy holds to one zone, so they are tried in turn.
  LaunchOutcome outcome;
  for (const auto& zone : machine.zones) {
    outcome = NEAP_TRY(
        ask(site, batch, has_own_address(batch) ? single_request(batch, zone) : bulk_request(batch, zone, {})));
    if (!outcome.launched.empty() || !outcome.refusal || outcome.refusal->code != "no_capacity") break;
  }
  return outcome;
}

}  // namespace neap::provider::gcp
