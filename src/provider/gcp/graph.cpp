#include "provider/gcp/graph.h"

#include <algorithm>

#include "base/digest.h"
#include "provider/gcp/fallback.h"
#include "provider/gcp/machine_body.h"
#include "provider/gcp/secrets.h"
#include "spec/costs.h"
#include "spec/gcp_zones.h"

namespace neap::provider::gcp {
namespace {

void collect_texts(const Value& value, std::set<std::string>& texts) {
  const std::string& text = value.text();
  texts.insert(text.starts_with("serviceAccount:") ? text.substr(text.find(':') + 1) : text);
  for (const Value& item : value.items()) collect_texts(item, texts);
  for (const auto& [name, member] : value.members()) collect_texts(member, texts);
}

Service service_for(const Value& properties) {
  return properties["scheduling"]["maintenanceInterval"].exists() ? Service::compute_beta : Service::compute;
}

void add_groups(Graph& graph, const Desired& desired, const Spec& spec) {
  for (const Group& group : groups_of(spec)) {
    if (group.role == Role::head) continue;
    graph.add(template_of(desired, spec, group));
    if (falls_back(spec, group)) graph.add(template_of(desired, spec, on_demand(group)));
    if (!group.machine.gcp.is_compact) continue;
    for (const auto& zone : group.machine.gcp.zones) graph.add(placement_of(spec, group, zone));
  }
}

void add_head(Graph& graph, const Desired& desired) {
  const Spec& spec = desired.spec;
  const Group head{.name = head_group, .role = Role::head, .machine = spec.head};
  const GcpMachine& machine = spec.head.gcp;
  if (machine.private_address.empty()) graph.add(address_part(spec, head_resource.name, machine));
  const Part volume = disk_part(spec, volume_resource, spec.gcp.state_disk, machine.zones.at(0));
  graph.add(volume);
  Part instance =
      server_part(desired, head_resource, machine, spec.head.instance_types.at(0), account_of(spec, head), volume);
  instance.fixed = head_digest(spec);
  for (const Part& part : graph.parts) instance.needs.push_back(part.key);
  graph.add(std::move(instance));
}

}  // namespace

void Graph::add(Part part) {
  if (!keys_.insert(part.key).second) return;
  std::set<std::string> texts;
  collect_texts(Value::List{part.body, part.bindings}, texts);
  for (const auto& text : texts) {
    const auto earlier = by_link_.find(text);
    if (earlier != by_link_.end() && std::ranges::count(part.needs, earlier->second) == 0)
      part.needs.push_back(earlier->second);
  }
  // An account is named by its email.
  by_link_.emplace(part.key.kind == kind::account ? part.name : part.link(), part.key);
  parts.push_back(std::move(part));
}

// Templates cannot change, so its name holds its settings, and a group's old and new nodes each have their own.
Part template_of(const Desired& desired, const Spec& spec, const Group& group) {
  const GcpMachine& machine = group.machine.gcp;
  const Value properties = properties_of(desired, machine, group.machine.instance_types.at(0), account_of(spec, group));
  const std::string name = fmt::format("{}@{}", group.name, short_digest(properties.dump()));
  return {.key = {kind::instance_template, name},
          .service = service_for(properties),
          .collection = fmt::format("projects/{}/global/instanceTemplates", spec.gcp.project),
          .name = physical_name(spec.name, name),
          .body = object({{"properties", properties}})};
}

// A policy's VMs share a zone, so each zone has its own.
Part placement_of(const Spec& spec, const Group& group, const std::string& zone) {
  const int distance = group.machine.gcp.max_distance;
  const std::string name = fmt::format("{}@{}{}", group.name, zone, distance == 0 ? "" : fmt::format("-{}", distance));
  return {.key = {kind::placement, name},
          .service = distance == 0 ? Service::compute : Service::compute_beta,
          .collection = fmt::format("projects/{}/regions/{}/resourcePolicies", spec.gcp.project, region_of(zone)),
          .name = physical_name(spec.name, name),
          .body = object({{"groupPlacementPolicy",
                           object({{"collocation", "COLLOCATED"}, {"maxDistance", unless_zero(distance)}})}})};
}

Part address_part(const Spec& spec, const std::string& name, const GcpMachine& machine) {
  const Value body = object({{"addressType", "INTERNAL"}, {"subnetwork", machine.interfaces.at(0).subnetwork}});
  return {
      .key = {kind::address, name},
      .collection = fmt::format("projects/{}/regions/{}/addresses", spec.gcp.project, region_of(machine.zones.at(0))),
      .name = physical_name(spec.name, name),
      .body = body,
      .fixed = body};
}

Part disk_part(const Spec& spec, ResourceKey key, const GcpDisk& disk, const std::string& zone) {
  const std::string place = fmt::format("projects/{}/zones/{}", spec.gcp.project, zone);
  const Value body = object({{"type", fmt::format("{}/diskTypes/{}", place, disk.type)},
                             {"sizeGb", large(disk.size_gb)},
                             {"diskEncryptionKey", encryption_of(disk)},
                             {"params", object({{"resourceManagerTags", disk.resource_tags}})}});
  Labels labels = disk.labels;
  labels.insert(spec.gcp.labels.begin(), spec.gcp.labels.end());
  const std::string name = physical_name(spec.name, key.name);
  return {.key = std::move(key),
          .collection = place + "/disks",
          .name = name,
          .body = body,
          .fixed = body,
          .labels = labels};
}

Part server_part(const Desired& desired, ResourceKey key, const GcpMachine& machine, const std::string& type,
                 const std::string& account, const Part& disk) {
  const std::string& zone = machine.zones.at(0);
  const Value properties = in_zone(properties_of(desired, machine, type, account), zone);
  Value::List disks = properties["disks"].items();
  disks.push_back(object({{"source", disk.link()}, {"deviceName", state_device}, {"autoDelete", false}}));
  return {.key = std::move(key),
          .service = service_for(properties),
          .collection = fmt::format("projects/{}/zones/{}/instances", desired.spec.gcp.project, zone),
          .body = properties.with(object({{"disks", disks}})),
          .labels = machine.labels,
          .on_change = OnChange::replace};
}

std::vector<Part> parts_of(const Desired& desired) {
  Graph graph;
  add_accounts(graph, desired);
  for (const Spec* spec : {&desired.spec, desired.other ? &*desired.other : nullptr}) {
    if (spec == nullptr) continue;
    add_secret(graph, *spec);
    add_networks(graph, *spec);
    add_storage(graph, desired, *spec);
    add_groups(graph, desired, *spec);
  }
  add_head(graph, desired);
  return std::move(graph.parts);
}

Resource resource_of(const Part& part, const Incarnation& incarnation) {
  // What a head is made of is all in its digest.
  const std::string rest = Value(Value::List{only_if(part.key != head_resource, part.body), part.bindings,
                                             part.project_roles, part.labels.value_or(Labels{})})
                               .dump();
  return {.key = part.key,
          .marks = {incarnation, part.deletion, split_digest(short_digest(part.fixed.dump()), short_digest(rest))},
          .on_change = part.on_change,
          .needs = part.needs};
}

}  // namespace neap::provider::gcp
