#pragma once

// Which resources a spec needs, and how Google is asked for each. Pure.

#include "provider/gcp/client/endpoints.h"
#include "provider/gcp/marks.h"

namespace neap::provider::gcp {

namespace kind {
inline constexpr auto store = "store";
inline constexpr auto account = "service-account";
inline constexpr auto stale_bindings = "role-bindings";  // of accounts that someone else has deleted
inline constexpr auto network = "network";
inline constexpr auto subnetwork = "subnetwork";
inline constexpr auto firewall = "firewall";
inline constexpr auto router = "router";
inline constexpr auto address = "address";
inline constexpr auto peering = "private-service-access";
inline constexpr auto instance_template = "instance-template";
inline constexpr auto placement = "placement-policy";
inline constexpr auto volume = "volume";
inline constexpr auto disk = "disk";
inline constexpr auto filestore = "filestore";
inline constexpr auto lustre = "lustre";
inline constexpr auto bucket = "bucket";
inline constexpr auto secret = "secret";
inline constexpr auto nfs_server = "nfs-server";
inline constexpr auto instance = "instance";
}  // namespace kind

// The logical names of an NFS server's VM, disk and address start with it.
inline constexpr std::string_view nfs_prefix = "nfs:";
// And those of the accounts that the file asks for.
inline constexpr std::string_view file_prefix = "file:";

struct Part {
  ResourceKey key;
  Service service = Service::compute;
  std::string collection;        // "projects/p/global/networks"
  std::string name;              // at Google
  Value body;                    // without the name, the marks and the labels
  Value fixed;                   // what cannot change in place
  Value bindings;                // its own IAM policy, for the roles that these name
  Value::List project_roles;     // of an account: bindings without members
  std::optional<Labels> labels;  // the user's, if it takes any
  std::vector<ResourceKey> needs;
  Deletion deletion = Deletion::remove;
  OnChange on_change = OnChange::update;  // with `update`, a change of `fixed` is refused

  std::string link() const { return fmt::format("{}/{}", collection, name); }
};

// In an order in which they can be made. Those of `desired.other` too, but for its head.
std::vector<Part> parts_of(const Desired& desired);
Resource resource_of(const Part& part, const Incarnation& incarnation);

Part template_of(const Desired& desired, const Spec& spec, const Group& group);
Part placement_of(const Spec& spec, const Group& group, const std::string& zone);

// For the files that add each family of parts.
class Graph {
 public:
  // The first with a key counts. It needs those of the earlier ones whose links its body holds.
  void add(Part part);
  std::vector<Part> parts;

 private:
  std::map<std::string, ResourceKey> by_link_;
  std::set<ResourceKey> keys_;
};

void add_networks(Graph& graph, const Spec& spec);
void add_accounts(Graph& graph, const Desired& desired);
void add_storage(Graph& graph, const Desired& desired, const Spec& spec);
// An internal address, and the disk and the VM that go with it. The VM's metadata is left to whoever makes it.
Part address_part(const Spec& spec, const std::string& name, const GcpMachine& machine);
Part disk_part(const Spec& spec, ResourceKey key, const GcpDisk& disk, const std::string& zone);
Part server_part(const Desired& desired, ResourceKey key, const GcpMachine& machine, const std::string& type,
                 const std::string& account, const Part& disk);

// The name under which a server's disk is attached.
inline constexpr auto state_device = "neap-state";

}  // namespace neap::provider::gcp
