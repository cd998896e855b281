#include "formats/toolkit/gcp/storage.h"

#include <algorithm>

#include "base/digest.h"
#include "base/text.h"
#include "formats/spelling.h"
#include "formats/toolkit/gcp/devices.h"
#include "formats/toolkit/gcp/fates.h"
#include "formats/toolkit/gcp/images.h"
#include "formats/toolkit/gcp/installers.h"
#include "formats/toolkit/gcp/machines.h"
#include "formats/toolkit/gcp/names.h"
#include "formats/toolkit/gcp/networks.h"

namespace neap::formats::toolkit {
namespace {

constexpr std::string_view future_address = "the future address of ";
constexpr auto usual_options = "defaults,_netdev";

Value text(std::string_view content) { return Value::of_text(std::string(content)); }

std::string network_of(const Fields& inputs) {
  return read_link(inputs, "network_id", networks_in(read_id(inputs, "project_id")));
}

std::string own_name(const Fields& inputs) {
  const std::string name = read_id(inputs, "name");
  return name.empty() ? "" : legal_name(name);
}

GcpStore filestore_of(const Fields& inputs, const GcpSite& site) {
  constexpr int least_gb = 1024;
  constexpr int least_ssd_gb = 2560;
  const int size = inputs.integer("size_gb", 1).value_or(site.is_v5 ? least_gb : least_ssd_gb);
  // A size that no SSD has was written for a release whose default was still HDD.
  const std::string tier =
      inputs.choice("filestore_tier", "BASIC_HDD BASIC_SSD HIGH_SCALE_SSD ZONAL ENTERPRISE REGIONAL STANDARD PREMIUM")
          .value_or(site.is_v5 || size < least_ssd_gb ? "BASIC_HDD" : "BASIC_SSD");
  const Fields protection = inputs.section("deletion_protection");
  protection.expect_only({"enabled", "reason"});
  if (protection.has("reason")) protection.needless("reason", "neap gives its own when it keeps the storage");
  GcpStore store{
      .kind = GcpStoreKind::filestore,
      .id = own_name(inputs),
      .location = read_id(inputs, tier == "ENTERPRISE" || tier == "REGIONAL" ? "region" : "zone"),
      .network = network_of(inputs),
      .tier = tier,
      .size_gb = size,
      .share = inputs.has("filestore_share_name") ? read_id(inputs, "filestore_share_name") : "nfsshare",
      .connect_mode = inputs.choice("connect_mode", "DIRECT_PEERING PRIVATE_SERVICE_ACCESS").value_or("DIRECT_PEERING"),
      .protocol = inputs.choice("protocol", "NFS_V3 NFS_V4_1").value_or("NFS_V3"),
      .is_protected = protection.flag("enabled").value_or(false)};
  const int least = tier == "HIGH_SCALE_SSD"                   ? 10240
                    : tier == "BASIC_SSD" || tier == "PREMIUM" ? least_ssd_gb
                                                               : least_gb;
  if (store.size_gb < least) {
    inputs.report().error(
        inputs.position("size_gb"),
        {"bad_value",
         fmt::format("{} has {} GiB, too few for Filestore's tier {}", inputs.label(), store.size_gb, tier),
         fmt::format("set size_gb to at least {}{}", least,
                     size >= least_gb ? ", or filestore_tier to BASIC_HDD" : "")});
  }
  // Filestore finds a peering's range by itself.
  if (!is_range_of_peering(inputs.value()["reserved_ip_range"]))
    store.reserved_range = inputs.text("reserved_ip_range").value_or("");
  return store;
}

GcpStore lustre_of(const Fields& inputs) {
  GcpStore store{.kind = GcpStoreKind::lustre,
                 .id = own_name(inputs),
                 .location = read_id(inputs, "zone"),
                 .network = network_of(inputs),
                 .size_gb = inputs.integer("size_gib", 1).value_or(36000),
                 .share = inputs.text("remote_mount").value_or("lustre"),
                 .throughput = inputs.integer("per_unit_storage_throughput", 1).value_or(500)};
  if (!is_word(store.share, "") || store.share.size() > 8)
    inputs.refuse("remote_mount", "bad_name", "which cannot name a Lustre file system",
                  "use up to 8 letters and digits");
  return store;
}

std::string bucket_name(const Fields& inputs) {
  constexpr std::size_t longest = 63;
  const std::string deployment = inputs.text("deployment_name").value_or("");
  const std::string suffix =
      sha256_hex(fmt::format("{}/{}/{}", read_id(inputs, "project_id"), deployment, inputs.label())).substr(0, 8);
  std::vector<std::string> parts{read_id(inputs, "name_prefix"),
                                 inputs.flag("use_deployment_name_in_bucket_name").value_or(true) ? deployment : "",
                                 inputs.flag("random_suffix").value_or(false) ? suffix : ""};
  std::erase(parts, "");
  const std::string name = parts.empty() ? "bucket-" + suffix : fmt::format("{}", fmt::join(parts, "-"));
  const bool is_legal = name.size() >= 3 && name.size() <= longest && name == lower_case(name) &&
                        is_word(name, "-_.") && is_word(std::string{name.front(), name.back()}, "");
  return is_legal ? name : legal_name(fmt::format("{}-{}", name, suffix));
}

GcpStore bucket_of(const Fields& inputs) {
  const auto is_member = [](std::string_view text) { return !has_control_character(text) && text.contains(':'); };
  return {.kind = GcpStoreKind::bucket,
          .id = bucket_name(inputs),
          .location = read_id(inputs, "region"),
          .tier = inputs.choice("storage_class", "STANDARD MULTI_REGIONAL REGIONAL NEARLINE COLDLINE ARCHIVE RAPID")
                      .value_or("REGIONAL"),
          .has_versions = inputs.flag("enable_versioning").value_or(false),
          .is_hierarchical = inputs.flag("enable_hierarchical_namespace").value_or(false),
          .viewers = inputs.strings("viewers", is_member, "a member, such as user:ada@example.com")};
}

std::string or_else(std::string given, std::string_view otherwise) {
  return given.empty() ? std::string(otherwise) : std::move(given);
}

GcpStore nfs_server_of(const Fields& inputs, const GcpSite& site) {
  const std::string zone = read_id(inputs, "zone");
  if (inputs.section("metadata").has("startup-script"))
    inputs.section("metadata").unsupported("startup-script", "an NFS server runs only neap's own");
  const Labels labels = labels_of(inputs, "labels", site);
  return {.kind = GcpStoreKind::nfs_server,
          .id = own_name(inputs),
          .location = zone,
          .network = read_link(inputs, "network_self_link", networks_in(read_id(inputs, "project_id"))),
          .tier = or_else(read_id(inputs, "type"), "pd-ssd"),
          .size_gb = inputs.integer("disk_size", 1).value_or(100),
          .server_type = or_else(read_id(inputs, "machine_type"), "n2d-standard-2"),
          .server = {.image = named_image(inputs, site),
                     .boot = {.type = or_else(read_id(inputs, "boot_disk_type"), "pd-standard"),
                              .size_gb = inputs.integer("boot_disk_size", 1).value_or(0),
                              .labels = labels},
                     .interfaces = {{.subnetwork = subnetwork_of(inputs, zone, site)}},
                     .zones = {zone},
                     .account = read_account(inputs, "service_account"),
                     .scopes = read_scopes(inputs, "scopes"),
                     .labels = labels,
                     .metadata = read_metadata(inputs)}};
}

std::optional<GcpStore> store_of(const ModuleType& type, const Fields& inputs, const GcpSite& site) {
  if (type.path.ends_with("/filestore")) return filestore_of(inputs, site);
  if (type.path.ends_with("/managed-lustre")) return lustre_of(inputs);
  if (type.path.ends_with("/cloud-storage-bucket")) return bucket_of(inputs);
  if (type.path.ends_with("/nfs-server")) return nfs_server_of(inputs, site);
  return std::nullopt;
}

// What a record says besides where it is mounted.
Value::Map source_of(const std::optional<GcpStore>& store, const Fields& inputs, const std::string& path) {
  const auto fields = [&](Value server, Value remote, std::string_view options) {
    return Value::Map{{"server_ip", std::move(server)},
                      {"remote_mount", std::move(remote)},
                      {"mount_options", inputs.has("mount_options") ? inputs.value()["mount_options"] : text(options)}};
  };
  if (!store) return fields(inputs.value()["server_ip"], inputs.value()["remote_mount"], usual_options);
  const Value address = Value::unknown(fmt::format("{}{}", future_address, store->name));
  switch (store->kind) {
    case GcpStoreKind::filestore:
    case GcpStoreKind::lustre: return fields(address, text("/" + store->share), usual_options);
    case GcpStoreKind::nfs_server: return fields(address, text("/exports" + path), "defaults,hard,intr");
    case GcpStoreKind::bucket: {
      Value::Map bucket = fields(text(""), text(store->id), "defaults,_netdev,implicit_dirs");
      bucket["neap_store"] = text(store->name);
      return bucket;
    }
  }
  std::unreachable();
}

Value with_content(const Value& runner, std::string_view content) {
  Value::Map fields = runner.entries();
  fields["content"] = text(content);
  return Value::of_map(std::move(fields));
}

std::string mount_command(const GcpShare& share, const std::string& path) {
  if (share.fs_type.empty()) return {};
  const std::string words[] = {"/opt/neap/bin/neap", "internal",   "gcp-mount", share.fs_type, share.store,
                               share.server,         share.remote, path,        share.options};
  return shell_command(words) + " || exit\n";
}

void add_facts(const GcpStore& store, Value::Map& outputs) {
  outputs["capacity_gb"] = outputs["capacity_gib"] = Value::of_number(store.size_gb);
  outputs["gcs_bucket_name"] = text(store.id);
  outputs["gcs_bucket_path"] = text("gs://" + store.id);
  outputs["anywhere_cache_ids"] = Value::of_list({});
}

std::optional<std::string> read_word(const Fields& record, std::string_view key) {
  if (!record.has(key)) return "";
  auto word = record.text(key);
  if (!word ||
      (!has_control_character(*word) && !word->contains(' ') && !word->starts_with('-') && !is_placeholder(*word)))
    return word;
  record.refuse(key, "bad_value", "which cannot be part of a mount", "write it without spaces or a leading -");
  return std::nullopt;
}

}  // namespace

GcpShare share_of(const Fields& record) {
  if (record.has("neap_unmade")) return {};
  GcpShare share{.fs_type = record.text("fs_type").value_or("nfs"), .store = record.value()["neap_store"].text()};
  if (share.fs_type == "managed_lustre") share.fs_type = "lustre";
  if (share.fs_type != "nfs" && share.fs_type != "lustre" && share.fs_type != "gcsfuse") {
    record.unsupported("fs_type", "neap mounts only nfs, lustre and gcsfuse", "mount it with a runner");
    return {};
  }
  const Value address = record.value()["server_ip"];
  if (address.is(Kind::unknown) && address.text().starts_with(future_address))
    share.store = address.text().substr(future_address.size());
  const bool needs_server = share.store.empty() && share.fs_type != "gcsfuse";
  const auto server = needs_server ? read_word(record, "server_ip") : "";
  const auto remote = read_word(record, "remote_mount");
  const auto options = read_word(record, "mount_options");
  if (!server || !remote || !options || !record.required_text("remote_mount")) return {};
  share.options = *options;
  if (share.fs_type == "gcsfuse") {
    share.server = remote->starts_with("gs://") ? remote->substr(5) : *remote;
    return share;
  }
  // The Toolkit takes both for its controller.
  if (needs_server && (server->empty() || *server == "$controller")) {
    record.unsupported("server_ip", "the head node exports only /home and /opt/apps", "give the server's address");
    return {};
  }
  share.server = *server + (needs_server && share.fs_type == "lustre" && !server->contains('@') ? "@tcp" : "");
  share.remote = remote->starts_with('/') ? *remote : "/" + *remote;
  return share;
}

Value::Map add_storage_module(const ModuleType& type, const Fields& inputs, Value::Map plain, GcpSite& site) {
  std::optional<GcpStore> store = store_of(type, inputs, site);
  if (store) store->name = inputs.value()["neap_module"].text();
  const Value plain_records = plain["network_storage"];
  Value::List records;
  std::string mounting;
  std::string fs_type;
  for (const Value& each : flattened({&plain_records, 1})) {
    const std::string path = each["local_mount"].text();
    Value::Map fields = source_of(store, inputs, path);
    if (store && store->kind == GcpStoreKind::nfs_server) store->exports.push_back(fields["remote_mount"].text());
    if (!is_made_on_gcp(type)) fields["neap_unmade"] = Value::of_flag(true);
    fields.insert(each.entries().begin(), each.entries().end());
    const GcpShare share = share_of({Value::of_map(fields).at(each.position()), "", inputs.report()});
    fs_type = share.fs_type;
    mounting += mount_command(share, path);
    fields["mount_runner"] = with_content(plain["mount_runner"], "#!/bin/sh\n" + mount_command(share, path));
    records.push_back(Value::of_map(std::move(fields)).at(each.position()));
  }
  for (auto& [name, output] : plain) {
    if (!name.contains("install")) continue;
    output =
        name.ends_with("runner") ? with_content(output, client_installer(fs_type)) : text(client_installer(fs_type));
  }
  plain["mount_runner"] = with_content(plain["mount_runner"], "#!/bin/sh\n" + mounting);
  plain["network_storage"] = plain_records.is(Kind::list) ? Value::of_list(records) : records[0];
  if (!store) return plain;
  add_facts(*store, plain);
  store->labels = labels_of(inputs, "labels", site);
  const bool is_bucket = store->kind == GcpStoreKind::bucket;
  if (store->id.empty() ||
      claim(is_bucket ? "bucket" : type.path, store->id, inputs, is_bucket ? "name_prefix" : "name", site))
    site.settings.stores.push_back(*std::move(store));
  return plain;
}

}  // namespace neap::formats::toolkit
