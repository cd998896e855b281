#include <algorithm>

#include "provider/gcp/client/api.h"
#include "provider/gcp/graph.h"
#include "provider/gcp/machine_body.h"
#include "provider/gcp/node/startup.h"

namespace neap::provider::gcp {
namespace {

Part managed_part(const Spec& spec, const GcpStore& store, const char* kind, Service service) {
  Part part{.key = {kind, store.name},
            .service = service,
            .collection = fmt::format("projects/{}/locations/{}/instances", spec.gcp.project, store.location),
            .name = store.id.empty() ? physical_name(spec.name, store.name) : store.id,
            .labels = store.labels,
            .deletion = Deletion::keep};
  const bool is_peered = std::ranges::count(spec.gcp.peerings, store.network, &GcpPeering::network) > 0;
  if (is_peered && (store.kind == GcpStoreKind::lustre || store.connect_mode == "PRIVATE_SERVICE_ACCESS"))
    part.needs.push_back({kind::peering, last_part(store.network)});
  return part;
}

Part filestore_part(const Spec& spec, const GcpStore& store) {
  Part part = managed_part(spec, store, kind::filestore, Service::file);
  const Value network = object({{"network", store.network},
                                {"modes", list_of("MODE_IPV4")},
                                {"connectMode", store.connect_mode},
                                {"reservedIpRange", store.reserved_range}});
  const Value fixed = object({{"tier", store.tier}, {"protocol", store.protocol}, {"networks", list_of(network)}});
  part.fixed = Value::List{fixed, part.link(), store.share};
  part.body =
      fixed.with(object({{"fileShares", list_of(object({{"name", store.share}, {"capacityGb", large(store.size_gb)}}))},
                         {"deletionProtectionEnabled", store.is_protected}}));
  return part;
}

Part lustre_part(const Spec& spec, const GcpStore& store) {
  Part part = managed_part(spec, store, kind::lustre, Service::lustre);
  const Value fixed = object(
      {{"filesystem", store.share}, {"network", store.network}, {"perUnitStorageThroughput", large(store.throughput)}});
  part.fixed = Value::List{fixed, part.link()};
  part.body = fixed.with(object({{"capacityGib", large(store.size_gb)}}));
  return part;
}

Part bucket_part(const Desired& desired, const GcpStore& store) {
  std::set<std::string> users;
  for (const Spec* each : {&desired.spec, desired.other ? &*desired.other : &desired.spec}) {
    for (const Group& group : groups_of(*each)) users.insert("serviceAccount:" + account_of(*each, group));
  }
  const Value::List bindings{
      object({{"role", "roles/storage.objectUser"}, {"members", std::vector(users.begin(), users.end())}}),
      object({{"role", "roles/storage.objectViewer"}, {"members", store.viewers}})};
  const Value fixed = object({{"location", store.location},
                              {"hierarchicalNamespace", only_if(store.is_hierarchical, object({{"enabled", true}}))}});
  return {.key = {kind::bucket, store.id},
          .service = Service::storage,
          .collection = "b",
          .name = store.id,
          .body = fixed.with(
              object({{"storageClass", store.tier}, {"versioning", object({{"enabled", store.has_versions}})}})),
          .fixed = fixed,
          .bindings = bindings,
          .labels = store.labels,
          .deletion = Deletion::keep};
}

// The VM follows the file, and only its disk is kept.
void add_nfs_server(Graph& graph, const Desired& desired, const Spec& spec, const GcpStore& store) {
  const std::string name = std::string(nfs_prefix) + store.name;
  const Part address = address_part(spec, name, store.server);
  graph.add(address);
  Part disk =
      disk_part(spec, {kind::disk, name}, {.type = store.tier, .size_gb = store.size_gb, .labels = store.labels},
                store.server.zones.at(0));
  disk.deletion = Deletion::keep;
  graph.add(disk);
  Part server =
      server_part(desired, {kind::nfs_server, name}, store.server, store.server_type, store.server.account, disk);
  server.body = server.body.with(object({{"metadata", metadata_of(store.server, nfs_server_script(store.exports))}}));
  const Value unlabelled =
      properties_of(desired, without_labels(store.server), store.server_type, store.server.account);
  server.fixed = Value::List{unlabelled, server.body["metadata"]};
  server.needs.push_back(address.key);
  graph.add(std::move(server));
}

}  // namespace

void add_storage(Graph& graph, const Desired& desired, const Spec& spec) {
  for (const GcpStore& store : spec.gcp.stores) {
    switch (store.kind) {
      case GcpStoreKind::filestore: graph.add(filestore_part(spec, store)); break;
      case GcpStoreKind::lustre: graph.add(lustre_part(spec, store)); break;
      case GcpStoreKind::bucket: graph.add(bucket_part(desired, store)); break;
      case GcpStoreKind::nfs_server: add_nfs_server(graph, desired, spec, store); break;
    }
  }
}

}  // namespace neap::provider::gcp
