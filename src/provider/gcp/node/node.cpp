#include "provider/gcp/node/node.h"

#include <algorithm>

#include "base/accounts.h"
#include "base/digest.h"
#include "net/download.h"
#include "net/encoding.h"
#include "provider/cloud/guest/guest.h"
#include "provider/cloud/guest/home.h"
#include "provider/cloud/guest/shares.h"
#include "provider/cloud/guest/take_over.h"
#include "provider/cloud/guest/volume.h"
#include "provider/gcp/bucket_store.h"
#include "provider/gcp/graph.h"
#include "provider/gcp/node/mounts.h"
#include "provider/gcp/node/preemption.h"
#include "provider/gcp/secrets.h"

namespace neap::provider::gcp {
namespace {

// The same on every node, and above what the guest agent gives to the users of metadata keys.
constexpr auto user_id = "20000";

// At each new DHCP lease they would give the VM its own name back.
constexpr std::array host_name_hooks{"/etc/dhcp/dhclient.d/google_hostname.sh",
                                     "/etc/NetworkManager/dispatcher.d/google_hostname.sh",
                                     "/etc/dhcp/dhclient-exit-hooks.d/google_set_hostname"};

// Google's images have no default user.
Result<> add_user(const std::string& name) {
  if (find_account(name)) return {};
  NEAP_TRY(output_of({.argv = {"groupadd", "--force", "--gid", user_id, "--", name}}, 1min));
  NEAP_TRY(output_of({.argv = {"useradd", "--no-create-home", "--uid", user_id, "--gid", name, "--shell", "/bin/bash",
                               "--password", "*", "--", name}},
                     1min));
  return {};
}

Result<std::string> download(const Script& script, const ClusterName& cluster) {
  constexpr std::string_view scheme = "gs://";
  if (script.digest.empty() && !script.source.starts_with(scheme)) return net::download(script.source, 5min);
  const Site site = NEAP_TRY(open_own_site(cluster));
  const std::string place = script.digest.empty()
                                ? script.source.substr(scheme.size())
                                : fmt::format("{}/{}", site.bucket(), store_key::script(script.digest));
  const auto slash = std::min(place.find('/'), place.size());
  const Call call{.path = fmt::format("b/{}/o/{}", place.substr(0, slash),
                                      net::url_encode(place.substr(std::min(slash + 1, place.size())))),
                  .service = Service::storage,
                  .query = {{"alt", "media"}}};
  // A new right takes a while to hold.
  const auto is_early = [&](const Error& error) { return error.code == "denied" && !script.digest.empty(); };
  std::string content = NEAP_TRY(persist([&] { return site.api->send(call); }, is_early)).body;
  if (script.digest.empty() || sha256_hex(content) == script.digest) return content;
  return fail("boot_failed", "its copy in the cluster's bucket has been changed", "run neap up again");
}

class GoogleNode final : public Guest {
 public:
  explicit GoogleNode(BootData boot) : boot_(std::move(boot)) {}

  Result<NodeIdentity> identity() override {
    const std::string name = NEAP_TRY(metadata_.get("instance/name"));
    return NodeIdentity{instance_id(name, last_part(NEAP_TRY(metadata_.get("instance/zone")))),
                        Address(NEAP_TRY(metadata_.get("instance/network-interfaces/0/ip")))};
  }

  Result<> take_over(const NodeConfig& config) override {
    for (const char* hook : host_name_hooks) NEAP_TRY(remove_tree(hook));
    NEAP_TRY(add_user(config.user));
    if (config.role == Role::compute && config.machine.gcp.market != GcpMarket::standard)
      NEAP_TRY(arm_preemption_delay());
    return take_over_image(config);
  }

  bool is_being_reclaimed() override { return is_preempted(metadata_); }

  Result<> mount_volume() override {
    return mount_state_volume(boot_.volume, {fmt::format("/dev/disk/by-id/google-{}", state_device)});
  }

  Result<std::vector<Share>> shares(const NodeConfig& config) override { return shares_in(config); }

  Result<> mount_shared(const NodeConfig& config) override {
    const Duration patience = std::min<Duration>(mount_patience(config), longest_mount);
    if (std::ranges::count(config.mounts, "/home", &Mount::path) == 0)
      NEAP_TRY(config.role == Role::head ? serve_home(config.user)
                                         : mount_home(boot_.controller, patience, google_barriers));
    for (const Share& share : shares_in(config)) NEAP_TRY(mount_google_share(config.cluster, share, patience));
    return {};
  }

  Result<std::string> fetch_script(const NodeConfig& config, const Script& script) override {
    auto content = download(script, config.cluster);
    if (content) return content;
    return fail("boot_failed", fmt::format("cannot fetch {}: {}", script.source, content.error().cause),
                "check that the node's subnetwork has Private Google Access or NAT, and that its service account may "
                "read that");
  }

  Result<std::string> fetch_secret(const std::string& name) override {
    const Site site = NEAP_TRY(open_own_site(boot_.cluster));
    return read_secret(*site.api, secret_link(site.project, site.cluster, name));
  }

 private:
  Result<> serve_home(const std::string& user) {
    NEAP_TRY(bind_home(user, NEAP_TRY(identity()).instance));
    // Nodes may be in any subnetwork, so the firewall decides who is admitted.
    return export_home(std::array<std::string_view, 1>{"*"});
  }

  BootData boot_;
  Metadata metadata_;
};

}  // namespace

Result<Site> open_own_site(const ClusterName& cluster) {
  return Site{.api = NEAP_TRY(Api::open(Caller::machine)),
              .project = NEAP_TRY(Metadata().get("project/project-id")),
              .cluster = cluster};
}

Result<std::unique_ptr<NodeEnvironment>> open_node_environment(const BootData& boot) {
  return std::make_unique<GoogleNode>(boot);
}

}  // namespace neap::provider::gcp
