#include "formats/toolkit/gcp/machines.h"

#include <algorithm>

#include "base/text.h"
#include "formats/spelling.h"
#include "formats/toolkit/gcp/devices.h"
#include "formats/toolkit/gcp/images.h"
#include "formats/toolkit/gcp/names.h"
#include "formats/toolkit/gcp/ranges.h"
#include "formats/toolkit/slurm_settings.h"
#include "spec/gcp_zones.h"

namespace neap::formats::toolkit {
namespace {

constexpr std::string_view scope_prefix = "https://www.googleapis.com/auth/";

bool is_name(std::string_view text) { return text == legal_name(text); }
bool is_among(std::string_view word, std::string_view words) { return std::ranges::count(words_of(words), word) > 0; }
std::string_view family_of(std::string_view type) { return type.substr(0, type.find('-')); }

void add_zones(const MachineSource& source, const GcpSite& site, GcpMachine& machine) {
  const Fields& place = source.place;
  const std::string first = read_id(place, "zone");
  machine.zones = {first.empty() ? site.zone : first};
  std::set<std::string> others;
  for (std::string& zone : place.strings("zones", is_name, "a zone, such as us-central1-a"))
    others.insert(std::move(zone));
  others.erase(machine.zones[0]);
  machine.zones.insert(machine.zones.end(), others.begin(), others.end());
  const std::string shape =
      place.choice("zone_target_shape", "ANY ANY_SINGLE_ZONE BALANCED").value_or("ANY_SINGLE_ZONE");
  if (!others.empty()) machine.target_shape = shape;
}

void check_region(const MachineSource& source, const GcpMachine& machine) {
  if (source.place.report().has_errors()) return;
  const std::string region = part_of(machine.interfaces[0].subnetwork, "regions");
  for (const std::string& zone : machine.zones) {
    if (zone.empty() || region.empty() || region_of(zone) == region) continue;
    const auto* const key = zone == machine.zones[0] ? "zone" : "zones";
    return source.place.report().warning(
        source.place.position(key),
        {"wrong_region",
         fmt::format("the zone {} is not in {}, where its nodes' subnetwork is", excerpt(zone), excerpt(region)),
         "choose a zone of that region, or a subnetwork in the zone's"});
  }
}

void add_market(const Fields& record, GcpMachine& machine) {
  const Fields spot = record.section("spot_instance_config");
  spot.expect_only({"termination_action"});
  const auto action = spot.choice("termination_action", "STOP DELETE");
  if (record.flag("preemptible").value_or(false)) machine.market = GcpMarket::preemptible;
  if (record.flag("enable_spot_vm").value_or(false)) {
    machine.market = GcpMarket::spot;
    machine.termination_action = action.value_or("");
  }
  machine.reservation = from_projects(record.text("reservation_name").value_or(""));
  if (!machine.reservation.empty() &&
      (!is_word(machine.reservation, "-/") ||
       (machine.reservation.contains('/') && part_of(machine.reservation, "reservations").empty())))
    record.refuse("reservation_name", "bad_value", "which does not name a reservation",
                  "write NAME, or projects/PROJECT/reservations/NAME");
}

int most_in_one_policy(int distance, std::string_view type) {
  if (distance == 1) return 22;
  if (distance == 2) return family_of(type) == "a3" ? 256 : 150;
  return 1500;
}

void add_placement(const MachineSource& source, GcpMachine& machine) {
  const Fields& place = source.place;
  const int distance = place.integer("placement_max_distance", 1, 3).value_or(0);
  // A reservation brings its own policy, or has none.
  if (source.role != Role::compute || !place.flag("enable_placement").value_or(true) || !machine.reservation.empty())
    return;
  if (is_among(family_of(source.type), "custom e2 f1 g1 m1 m2 m3 n1 t2a t2d")) {
    return place.report().note(
        place.position("enable_placement"),
        {"no_placement",
         fmt::format("{} is not placed compactly, as in the Toolkit: {} cannot be", source.record.label(), source.type),
         "set enable_placement: false, or choose a family such as c2 or n2"});
  }
  if (const int most = most_in_one_policy(distance, source.type); source.count > most) {
    return place.unsupported(
        "enable_placement",
        fmt::format("a placement policy holds {} nodes, and neap makes one for all {}", most, source.count),
        "split the nodes over several nodesets, or set enable_placement: false");
  }
  machine.is_compact = true;
  machine.max_distance = distance;
}

void add_processors(const MachineSource& source, GcpMachine& machine) {
  const Fields& record = source.record;
  // Shared cores and bare metal have no such setting.
  const bool has_choice = source.shape.threads_per_core > 1 && !source.type.ends_with("-metal") &&
                          !is_among(source.type, "e2-micro e2-small e2-medium");
  if (has_choice && !is_multithreaded(record)) machine.threads_per_core = 1;
  machine.min_cpu_platform = record.text("min_cpu_platform").value_or("");
  const Accelerator card = accelerator_of(record);
  if (card.count == 0 || source.shape.gpus > 0) return;
  machine.accelerator_type = card.type;
  machine.accelerators = card.count;
}

void add_protection(const Fields& record, GcpMachine& machine) {
  const Fields shield = record.section("shielded_instance_config");
  shield.expect_only({"enable_secure_boot", "enable_vtpm", "enable_integrity_monitoring"});
  const GcpShield wanted{shield.flag("enable_secure_boot").value_or(true), shield.flag("enable_vtpm").value_or(true),
                         shield.flag("enable_integrity_monitoring").value_or(true)};
  if (record.flag("enable_shielded_vm").value_or(false)) machine.shield = wanted;
  const std::string type = record.choice("confidential_instance_type", "SEV SEV_SNP TDX").value_or("SEV");
  if (record.flag("enable_confidential_vm").value_or(false)) machine.confidential_type = type;
}

void add_maintenance(const MachineSource& source, GcpMachine& machine) {
  const std::string wanted = source.record.choice("on_host_maintenance", "MIGRATE TERMINATE")
                                 .value_or(source.role == Role::compute ? "TERMINATE" : "MIGRATE");
  const bool cannot_migrate = source.shape.gpus > 0 || machine.accelerators > 0 || machine.is_compact ||
                              machine.market != GcpMarket::standard || !machine.confidential_type.empty() ||
                              is_among(family_of(source.type), "h3 h4d") || source.type.ends_with("-metal");
  // Google lets an E2 machine stop for maintenance only if it may be preempted.
  const bool must_migrate = family_of(source.type) == "e2";
  machine.on_host_maintenance = cannot_migrate ? "TERMINATE" : must_migrate ? "MIGRATE" : wanted;
  if (source.record.has("on_host_maintenance") && machine.on_host_maintenance != wanted)
    source.record.needless("on_host_maintenance",
                           fmt::format("Google demands {} of such a machine", machine.on_host_maintenance));
  machine.maintenance_interval =
      source.record.choice("maintenance_interval", "PERIODIC AS_NEEDED RECURRENT").value_or("");
}

void add_identity(const Fields& record, GcpMachine& machine) {
  const Fields account = record.section("service_account");
  account.expect_only({"email", "scopes"});
  machine.account = record.has("service_account_email") ? read_account(record, "service_account_email")
                                                        : read_account(account, "email");
  machine.scopes = record.has("service_account_scopes") ? read_scopes(record, "service_account_scopes")
                                                        : read_scopes(account, "scopes");
}

void add_marks(const MachineSource& source, const GcpSite& site, GcpMachine& machine) {
  const Fields& record = source.record;
  machine.labels = labels_of(record, "labels", site);
  machine.metadata = read_metadata(record);
  for (Labels* each : {&machine.labels, &machine.metadata}) {
    (*each)["slurm_cluster_name"] = lower_case(source.cluster);
    (*each)["slurm_instance_role"] = source.role == Role::head ? "controller" : name_of(source.role);
  }
  machine.metadata["enable-oslogin"] = record.flag("enable_oslogin").value_or(true) ? "TRUE" : "FALSE";
  if (!record.flag("allow_automatic_updates").value_or(true))
    machine.metadata.emplace("google_disable_automatic_updates", "TRUE");
  machine.resource_tags = record.pairs("resource_manager_tags");
  machine.network_tags = record.strings("tags", is_name, "a network tag, of lower-case letters, digits and -");
}

std::string overrides_of(const Fields& record) {
  const Fields properties = record.section("instance_properties");
  if (const Value* unknown = unknown_in(properties.value())) {
    report_unknown(*unknown, properties.label(), record.report());
    return {};
  }
  Value::Map patch = properties.value().entries();
  Value::Map features = properties.value()["advancedMachineFeatures"].entries();
  const Fields wanted = record.section("advanced_machine_features");
  if (const auto flag = wanted.flag("enable_nested_virtualization"))
    features.emplace("enableNestedVirtualization", Value::of_flag(*flag));
  if (const auto flag = wanted.flag("enable_uefi_networking"))
    features.emplace("enableUefiNetworking", Value::of_flag(*flag));
  if (const auto cores = wanted.integer("visible_core_count", 1))
    features.emplace("visibleCoreCount", Value::of_number(*cores));
  if (const auto mode = wanted.choice("turbo_mode", "ALL_CORE_MAX"))
    features.emplace("turboMode", Value::of_text(*mode));
  if (const auto unit = wanted.choice("performance_monitoring_unit", "ARCHITECTURAL STANDARD ENHANCED"))
    features.emplace("performanceMonitoringUnit", Value::of_text(*unit));
  if (!features.empty()) patch["advancedMachineFeatures"] = Value::of_map(std::move(features));
  return patch.empty() ? "" : json_of(Value::of_map(std::move(patch)));
}

std::string template_of(const Fields& record, const GcpSite& site) {
  const std::string region = part_of(from_projects(record.value()["instance_template"].text()), "regions");
  return read_link(record, "instance_template",
                   fmt::format("projects/{}/{}/instanceTemplates", site.settings.project,
                               region.empty() ? "global" : "regions/" + region));
}

std::string head_address(const Fields& controller) {
  const auto is_address = [](std::string_view text) { return !text.contains('/') && parse_range(text); };
  const auto addresses = controller.strings("static_ips", is_address, "an IPv4 address");
  if (addresses.size() > 1) controller.unsupported("static_ips", "a cluster has one head node", "keep one address");
  return addresses.empty() ? read_address(controller, "network_ip") : addresses[0];
}

}  // namespace

std::vector<std::string> read_scopes(const Fields& record, std::string_view key) {
  const auto is_scope = [](std::string_view text) { return is_word(text, ":/._-"); };
  std::vector<std::string> scopes = record.strings(key, is_scope, "a scope, such as cloud-platform");
  for (std::string& scope : scopes) {
    if (!scope.contains('/')) scope.insert(0, scope_prefix);
  }
  if (scopes.size() == 1 && scopes[0].ends_with("/cloud-platform")) scopes.clear();
  return scopes;
}

std::string read_account(const Fields& record, std::string_view key) {
  std::string email = record.text(key).value_or("");
  if (email.empty() || email == "default" || (is_word(email, "@.-_+:") && email.contains('@'))) return email;
  record.refuse(key, "bad_value", "which is not a service account's email",
                "write NAME@PROJECT.iam.gserviceaccount.com");
  return {};
}

Labels read_metadata(const Fields& record) {
  constexpr std::size_t longest_key = 128;
  constexpr std::size_t longest_value = std::size_t{256} << 10;
  Labels metadata = record.pairs("metadata");
  metadata.erase("startup-script");
  const Fields written = record.section("metadata");
  for (const auto& [key, value] : metadata) {
    if (!is_word(key, "-_") || key.size() > longest_key) {
      written.refuse(key, "bad_name", "but metadata cannot have that key", "use at most 128 letters, digits, - and _");
    } else if (key.starts_with("neap-") || key.starts_with("neap_")) {
      written.refuse(key, "reserved_tag", "but keys of such names are neap's own", "rename it");
    } else if (value.size() > longest_value) {
      written.refuse(key, "bad_value", "which is longer than Google allows", "keep it to 256 KiB");
    }
  }
  return metadata;
}

GcpMachine read_gcp_machine(const MachineSource& source, GcpSite& site) {
  const Fields& record = source.record;
  GcpMachine machine{.image = slurm_image(record, site),
                     .template_link = template_of(record, site),
                     .can_forward = record.flag("can_ip_forward").value_or(false),
                     .overrides = overrides_of(record)};
  if (source.role == Role::head) machine.private_address = head_address(record);
  add_marks(source, site, machine);
  add_zones(source, site, machine);
  add_interfaces(record, source.place, source.count, site, machine);
  check_region(source, machine);
  const bool has_ssd = source.role == Role::head || (source.role == Role::login && !site.is_v5);
  add_disks(record, has_ssd ? "pd-ssd" : "pd-standard", machine);
  add_identity(record, machine);
  add_processors(source, machine);
  add_protection(record, machine);
  add_market(record, machine);
  add_placement(source, machine);
  add_maintenance(source, machine);
  return machine;
}

void read_gcp_controller(const Fields& controller, GcpSite& site) {
  GcpSettings& settings = site.settings;
  settings.project = read_id(controller, "project_id");
  if (settings.project != lower_case(settings.project) || settings.project.contains('_')) {
    controller.refuse("project_id", "bad_name", "which cannot be a project's id",
                      "write the id that gcloud projects list shows, of lower-case letters, digits and -");
  }
  if (controller.has("zone")) site.zone = read_id(controller, "zone");
  settings.region = controller.has("region") ? read_id(controller, "region") : region_of(site.zone);
  for (const auto& [key, value] : {std::pair{"project_id", settings.project}, std::pair{"zone", site.zone}}) {
    if (!value.empty() || controller.report().has_errors()) continue;
    controller.report().error(
        controller.position(key),
        {"missing_key", fmt::format("{} has no {}", controller.label(), key), "add one under vars"});
  }
  settings.store_key = read_key(controller, "slurm_bucket_kms_key");
  const Fields disk = controller.section("controller_state_disk");
  disk.expect_only({"type", "size"});
  if (std::string type = read_id(disk, "type"); !type.empty()) settings.state_disk.type = std::move(type);
  settings.state_disk.size_gb = disk.integer("size", 1).value_or(settings.state_disk.size_gb);
  settings.state_disk.key = read_key(controller, "disk_encryption_key");
  settings.state_disk.key_account = controller.text("disk_encryption_key_service_account").value_or("");
}

}  // namespace neap::formats::toolkit
