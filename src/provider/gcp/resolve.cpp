#include "provider/gcp/resolve.h"

#include <algorithm>

#include "base/parallel.h"
#include "base/text.h"
#include "provider/gce_shapes.h"
#include "spec/gcp_zones.h"

namespace neap::provider::gcp {
namespace {

// What Compute says of each link, or that there is no such thing.
class Lookups {
 public:
  void want(const std::string& link) { replies_.try_emplace(link); }

  Result<> fetch(const Site& site) {
    std::vector<decltype(replies_)::value_type*> open;
    for (auto& each : replies_) {
      if (each.second && !each.second->exists()) open.push_back(&each);
    }
    return for_each_in_parallel(
        open.size(), [&](std::size_t i) { return or_missing(open[i]->second = site.api->get(open[i]->first)); });
  }

  Result<Value> at(const std::string& link, std::string_view noun) const {
    if (const auto& reply = replies_.at(link)) return reply;
    return fail("not_found", fmt::format("the {} {} does not exist", noun, link),
                "check its name, its place and its project");
  }

 private:
  std::map<std::string, Result<Value>> replies_;
};

std::vector<GcpMachine*> gcp_machines_in(Spec& spec) {
  std::vector<GcpMachine*> all;
  for (Machine* machine : machines_in(spec)) all.push_back(&machine->gcp);
  for (GcpStore& store : spec.gcp.stores) {
    if (store.kind == GcpStoreKind::nfs_server) all.push_back(&store.server);
  }
  return all;
}

std::set<std::string> existing_subnets(Spec& spec) {
  std::set<std::string> links;
  for (const GcpMachine* machine : gcp_machines_in(spec)) {
    for (const GcpInterface& interface : machine->interfaces) links.insert(interface.subnetwork);
  }
  for (const GcpFirewall& rule : spec.gcp.firewalls) {
    links.insert(rule.network);
    links.insert(rule.source_ranges.begin(), rule.source_ranges.end());
    links.insert(rule.destination_ranges.begin(), rule.destination_ranges.end());
  }
  for (const GcpNetwork& network : spec.gcp.networks) {
    for (const GcpSubnet& subnet : network.subnets)
      links.erase(fmt::format("projects/{}/regions/{}/subnetworks/{}", spec.gcp.project, subnet.region, subnet.name));
  }
  std::erase_if(links, [](const std::string& link) { return !link.contains("/subnetworks/"); });
  return links;
}

std::string type_link(const Spec& spec, const std::string& zone, const std::string& type) {
  return fmt::format("projects/{}/zones/{}/machineTypes/{}", spec.gcp.project, zone, type);
}

std::string reservation_link(const Spec& spec, const GcpMachine& machine) {
  // NAME, or projects/P/reservations/NAME; either may go on to name a block.
  const auto parts = split(machine.reservation, '/');
  const bool is_shared = parts[0] == "projects" && parts.size() >= 4;
  return fmt::format("projects/{}/zones/{}/reservations/{}", is_shared ? parts[1] : spec.gcp.project,
                     machine.zones.at(0), parts[is_shared ? 3 : 0]);
}

void patch_overrides(GcpMachine& machine, const Value& under) {
  machine.overrides = under.with(Value::parse(machine.overrides).value_or(Value::Members{})).dump();
}

// A VM must have its reservation's placement policy, and a dense reservation's VMs a model of their own.
void follow_reservation(const Value& reservation, GcpMachine& machine) {
  Value::List policies;
  for (const auto& [key, link] : reservation["resourcePolicies"].members())
    policies.emplace_back(last_part(link.text()));
  const bool is_dense = reservation["deploymentType"].text() == "DENSE";
  const Value scheduling = object({{"provisioningModel", only_if(is_dense, "RESERVATION_BOUND")},
                                   {"instanceTerminationAction", only_if(is_dense, "DELETE")},
                                   {"onHostMaintenance", only_if(is_dense || !policies.empty(), "TERMINATE")}});
  if (!scheduling.members().empty())
    patch_overrides(machine, object({{"resourcePolicies", policies}, {"scheduling", scheduling}}));
}

// Drops the zones that do not offer the type.
Result<Shape> look_up_shape(const Spec& spec, const Lookups& lookups, Machine& machine) {
  const std::string& type = machine.instance_types.at(0);
  std::vector<std::string> offering = machine.gcp.zones;
  std::erase_if(offering, [&](const std::string& zone) { return !lookups.at(type_link(spec, zone, type), ""); });
  if (offering.empty()) {
    return fail(
        "unknown_instance_type",
        fmt::format("Google does not offer {} in {}", type, fmt::join(machine.gcp.zones, " or ")),
        fmt::format("choose a zone that gcloud compute machine-types list --filter name={} shows, or another type",
                    type));
  }
  machine.gcp.zones = offering;
  const Value described = NEAP_TRY(lookups.at(type_link(spec, offering[0], type), "machine type"));
  if (described["architecture"].text() != "ARM64") return shape_from(described);
  return fail("unsupported", fmt::format("{} is not an x86-64 machine type, and neap runs on no other", type),
              "choose an x86-64 type");
}

Result<> add_shapes(Spec& spec, const Lookups& lookups) {
  for (Machine* machine : machines_in(spec)) NEAP_TRY(look_up_shape(spec, lookups, *machine));
  for (Partition& partition : spec.scheduling.partitions) {
    for (Nodeset& nodeset : partition.nodesets) {
      nodeset.shape = NEAP_TRY(look_up_shape(spec, lookups, nodeset.machine));
      // Slurm drains a node that has less than it was told.
      if (nodeset.schedulable_memory_mib > nodeset.shape.memory_mib) nodeset.schedulable_memory_mib.reset();
      if (nodeset.attached_gpus == 0) continue;
      nodeset.shape.gpus = nodeset.attached_gpus;
      nodeset.shape.gpu_model = nodeset.attached_gpu_model;
    }
  }
  return {};
}

Result<> adopt_templates(const Site& site, Spec& spec) {
  Lookups lookups;
  for (const Machine* machine : machines_in(spec)) {
    if (!machine->gcp.template_link.empty()) lookups.want(machine->gcp.template_link);
  }
  NEAP_TRY(lookups.fetch(site));
  for (Machine* machine : machines_in(spec)) {
    if (const std::string& link = machine->gcp.template_link; !link.empty())
      adopt_template(NEAP_TRY(lookups.at(link, "instance template"))["properties"], *machine);
  }
  return {};
}

Result<> pin_image(const Lookups& lookups, GcpSettings& settings, GcpMachine& machine) {
  if (machine.image.empty()) return {};
  if (const auto pinned = settings.images.find(machine.image); pinned != settings.images.end()) {
    machine.image = pinned->second;
    return {};
  }
  const std::string link = link_of(NEAP_TRY(lookups.at(machine.image, "image"))["selfLink"].text());
  if (link != machine.image) settings.images[std::exchange(machine.image, link)] = link;
  return {};
}

Result<> check_head_stays(const Spec& spec, const Spec& before) {
  const GcpMachine &head = spec.head.gcp, &earlier = before.head.gcp;
  const auto* const what = head.zones != earlier.zones                                               ? "zone"
                           : head.interfaces.at(0).subnetwork != earlier.interfaces.at(0).subnetwork ? "subnetwork"
                           : head.private_address != earlier.private_address                         ? "address"
                                                                                                     : nullptr;
  if (what == nullptr) return {};
  return fail("cannot_change",
              fmt::format("the head node's {} cannot change, as its disk and address have been made", what),
              "change it back; or copy off any /home that is on the head, run neap down, and then neap up");
}

Result<> check_regions(Spec& spec) {
  for (const GcpMachine* machine : gcp_machines_in(spec)) {
    const std::string& subnet = machine->interfaces.at(0).subnetwork;
    for (const auto& zone : machine->zones) {
      if (subnet.contains(fmt::format("/regions/{}/", region_of(zone)))) continue;
      return fail("wrong_region", fmt::format("a VM in {} cannot be in the subnetwork {}", zone, subnet),
                  "make the blueprint's region and zone agree");
    }
  }
  return {};
}

}  // namespace

Shape shape_from(const Value& machine_type) {
  const Shape known = gce_shape(machine_type["name"].text()).value_or(KnownShape{}).shape;
  const Value& card = machine_type["accelerators"].first();
  const int gpus = static_cast<int>(card["guestAcceleratorCount"].number());
  std::string model = card["guestAcceleratorType"].text();
  for (const std::string_view maker : {"nvidia-", "tesla-"}) {
    if (model.starts_with(maker)) model.erase(0, maker.size());
  }
  return {.vcpus = static_cast<int>(machine_type["guestCpus"].number()),
          .threads_per_core = known.threads_per_core,
          .memory_mib = static_cast<int>(machine_type["memoryMb"].number()),
          .gpus = gpus,
          .gpu_model = gpus > 0 && known.gpus > 0 ? known.gpu_model : model};
}

void adopt_template(const Value& properties, Machine& machine) {
  GcpMachine& gcp = machine.gcp;
  GcpMachine adopted{
      .template_link = gcp.template_link,
      .private_address = gcp.private_address,
      .zones = gcp.zones,
      .target_shape = gcp.target_shape,
      .is_compact = gcp.is_compact && properties["scheduling"]["onHostMaintenance"].text() == "TERMINATE",
      .max_distance = gcp.max_distance,
      .market = properties["scheduling"]["preemptible"].is_true() ? GcpMarket::spot : GcpMarket::standard,
      .account = properties["serviceAccounts"].first()["email"].text(),
      .labels = gcp.labels,
      .metadata = gcp.metadata,
      .overrides = gcp.overrides};
  adopted.labels.merge(properties["labels"].named_texts());
  for (const Value& each : properties["networkInterfaces"].items()) {
    if (each["subnetwork"].exists()) adopted.interfaces.push_back({.subnetwork = link_of(each["subnetwork"].text())});
  }
  if (adopted.interfaces.empty()) adopted.interfaces = gcp.interfaces;
  patch_overrides(adopted, properties.with(Value::Members{{"labels", {}}}));
  machine.instance_types = {properties["machineType"].text()};
  gcp = std::move(adopted);
}

Result<Spec> resolve_spec(const Site& site, Spec spec, const std::optional<Spec>& before) {
  GcpSettings& settings = spec.gcp;
  settings.project_number = site.project_number;
  // The machines that boot from a Hyperdisk take no other kind.
  if (spec.head.gcp.boot.type.starts_with("hyperdisk-") && settings.state_disk.type.starts_with("pd-"))
    settings.state_disk.type = "hyperdisk-balanced";
  if (before) settings.images = before->gcp.images;
  NEAP_TRY(adopt_templates(site, spec));
  NEAP_TRY(check_regions(spec));
  if (before) NEAP_TRY(check_head_stays(spec, *before));

  Lookups lookups;
  const std::set<std::string> subnets = existing_subnets(spec);
  for (const auto& link : subnets) lookups.want(link);
  for (const Machine* machine : machines_in(spec)) {
    for (const auto& zone : machine->gcp.zones) lookups.want(type_link(spec, zone, machine->instance_types.at(0)));
  }
  for (const GcpMachine* machine : gcp_machines_in(spec)) {
    if (!machine->image.empty() && !settings.images.contains(machine->image)) lookups.want(machine->image);
    if (!machine->reservation.empty()) lookups.want(reservation_link(spec, *machine));
  }
  NEAP_TRY(lookups.fetch(site));

  for (const auto& link : subnets) {
    const Value subnet = NEAP_TRY(lookups.at(link, "subnetwork"));
    settings.networks_of[link] = link_of(subnet["network"].text());
    settings.ranges_of[link] = subnet["ipCidrRange"].text();
  }
  for (GcpMachine* machine : gcp_machines_in(spec)) {
    NEAP_TRY(pin_image(lookups, settings, *machine));
    if (machine->image.empty() && machine->template_link.empty()) machine->image = spec.head.gcp.image;
    if (machine->account == "default")
      machine->account = site.project_number + "-compute@developer.gserviceaccount.com";
    if (!machine->reservation.empty())
      follow_reservation(NEAP_TRY(lookups.at(reservation_link(spec, *machine), "reservation")), *machine);
  }
  NEAP_TRY(add_shapes(spec, lookups));
  return spec;
}

}  // namespace neap::provider::gcp
