#include "formats/toolkit/gcp/devices.h"

#include "base/text.h"
#include "formats/spelling.h"
#include "formats/toolkit/gcp/fates.h"
#include "formats/toolkit/gcp/names.h"
#include "formats/toolkit/gcp/ranges.h"
#include "spec/gcp_zones.h"

namespace neap::formats::toolkit {
namespace {

constexpr int local_ssd_gb = 375;

// The boot disk's fields and an additional one's have the same names.
void read_disk(const Fields& record, const Labels& machine_labels, GcpDisk& disk) {
  if (std::string type = read_id(record, "disk_type"); !type.empty()) disk.type = std::move(type);
  disk.size_gb = record.integer("disk_size_gb", 1).value_or(disk.type == "local-ssd" ? local_ssd_gb : disk.size_gb);
  disk.resource_tags = record.pairs("disk_resource_manager_tags");
  if (record.has("disk_encryption_key")) disk.key = read_key(record, "disk_encryption_key");
  disk.key_account = record.text("disk_encryption_key_service_account").value_or(disk.key_account);
  disk.labels = labels_of(record, "disk_labels", {.settings = {.labels = machine_labels}});
}

GcpDisk additional_disk(const Fields& record, const GcpMachine& machine) {
  record.expect_only({"disk_name", "device_name", "disk_size_gb", "disk_type", "disk_labels", "auto_delete", "boot",
                      "disk_resource_manager_tags", "disk_encryption_key", "disk_encryption_key_service_account"});
  if (record.flag("boot").value_or(false)) record.unsupported("boot", "a node boots from its image's disk");
  if (!asks_for_nothing(record.value()["disk_name"]))
    record.needless("disk_name", "a disk is named after its instance, and found by its device_name");
  GcpDisk disk{.device = read_id(record, "device_name"),
               .outlives_instance = !record.flag("auto_delete").value_or(true),
               .key = machine.boot.key,
               .key_account = machine.boot.key_account};
  read_disk(record, machine.labels, disk);
  if (disk.type != "local-ssd") return disk;
  // Google takes none of the rest for these.
  return {.device = disk.device, .type = disk.type, .size_gb = disk.size_gb};
}

void add_access(const Fields& record, std::int64_t count, GcpInterface& interface) {
  const auto configs = record.records("access_config");
  if (configs.empty()) return;
  if (configs.size() > 1) record.refuse("access_config", "bad_value", "but an interface takes one", "keep one item");
  configs[0].expect_only({"nat_ip", "network_tier", "public_ptr_domain_name"});
  if (!asks_for_nothing(configs[0].value()["public_ptr_domain_name"]))
    configs[0].unsupported("public_ptr_domain_name", "neap sets no reverse DNS");
  interface.is_public = true;
  interface.network_tier = configs[0].choice("network_tier", "PREMIUM STANDARD").value_or("");
  interface.public_address = read_address(configs[0], "nat_ip");
  if (count <= 1 || interface.public_address.empty()) return;
  configs[0].unsupported("nat_ip", "several nodes cannot have one address");
  interface.public_address.clear();
}

bool has_public_address(const Fields& record) {
  for (const std::string_view whose : {"", "controller_", "login_"}) {
    if (const auto disabled = record.flag(fmt::format("disable_{}public_ips", whose))) return !*disabled;
    if (const auto enabled = record.flag(fmt::format("enable_{}public_ips", whose))) return *enabled;
  }
  return false;
}

std::string home_of_subnetworks(const Fields& record, const std::string& region, const GcpSite& site) {
  const std::string project = read_id(record, "subnetwork_project");
  return subnetworks_in(project.empty() ? site.settings.project : project, region);
}

// An automatic network has a subnetwork of its own name in each region.
std::string subnetwork_in(const Fields& record, std::string_view key, std::string_view network_key,
                          const std::string& region, const GcpSite& site) {
  const std::string home = home_of_subnetworks(record, region, site);
  if (std::string link = read_link(record, key, home); !link.empty()) return link;
  const std::string network = read_link(record, network_key, networks_in(part_of(home, "projects")));
  if (network.empty()) return {};
  return fmt::format("{}/{}", subnetworks_in(part_of(network, "projects"), region), split(network, '/').back());
}

GcpInterface additional_interface(const Fields& record, const std::string& region, std::int64_t count,
                                  const GcpSite& site) {
  record.expect_only({"network", "subnetwork", "subnetwork_project", "network_ip", "nic_type", "stack_type",
                      "queue_count", "access_config", "ipv6_access_config", "alias_ip_range"});
  for (const auto* key : {"network_ip", "ipv6_access_config", "alias_ip_range"}) {
    if (!asks_for_nothing(record.value()[key])) record.unsupported(key, "Google picks this interface's one address");
  }
  if (!record.has("network")) record.required_text("subnetwork");
  GcpInterface interface{.subnetwork = subnetwork_in(record, "subnetwork", "network", region, site),
                         .nic_type = record.choice("nic_type", "GVNIC VIRTIO_NET IDPF IRDMA MRDMA").value_or(""),
                         .stack_type = record.choice("stack_type", "IPV4_ONLY IPV4_IPV6 IPV6_ONLY").value_or(""),
                         .queue_count = record.integer("queue_count").value_or(0)};
  add_access(record, count, interface);
  return interface;
}

}  // namespace

std::string read_key(const Fields& record, std::string_view key) {
  std::string link(from_projects(record.text(key).value_or("")));
  if (link.empty() || (is_word(link, "-_/.:") && link.starts_with("projects/") && link.contains("/cryptoKeys/")))
    return link;
  record.refuse(key, "bad_value", "which is not a key of Cloud KMS",
                "write projects/PROJECT/locations/REGION/keyRings/RING/cryptoKeys/KEY");
  return {};
}

void add_disks(const Fields& record, std::string_view default_type, GcpMachine& machine) {
  machine.boot = {.type = std::string(default_type),
                  .size_gb = 50,
                  .outlives_instance = !record.flag("disk_auto_delete").value_or(true)};
  read_disk(record, machine.labels, machine.boot);
  for (const Fields& disk : record.records("additional_disks")) machine.disks.push_back(additional_disk(disk, machine));
}

std::string subnetwork_of(const Fields& place, const std::string& zone, const GcpSite& site) {
  const std::string region = place.has("region") ? read_id(place, "region") : region_of(zone);
  std::string link = subnetwork_in(place, "subnetwork_self_link", "network_self_link", region, site);
  if (link.empty()) link = home_of_subnetworks(place, region, site) + "/default";
  return link;
}

void add_interfaces(const Fields& record, const Fields& place, std::int64_t count, const GcpSite& site,
                    GcpMachine& machine) {
  const std::string tier =
      record.choice("bandwidth_tier", "platform_default virtio_enabled gvnic_enabled tier_1_enabled")
          .value_or("platform_default");
  machine.tier_1_bandwidth = tier == "tier_1_enabled";
  GcpInterface first{.subnetwork = subnetwork_of(place, machine.zones[0], site),
                     .is_public = has_public_address(record)};
  if (tier != "platform_default") first.nic_type = tier == "virtio_enabled" ? "VIRTIO_NET" : "GVNIC";
  add_access(record, count, first);
  const std::string region = part_of(first.subnetwork, "regions");
  machine.interfaces = {std::move(first)};
  for (const Fields& each : record.records("additional_networks")) {
    GcpInterface interface = additional_interface(each, region, count, site);
    if (!interface.subnetwork.empty()) machine.interfaces.push_back(std::move(interface));
  }
}

}  // namespace neap::formats::toolkit
