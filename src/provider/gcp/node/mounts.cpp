#include "provider/gcp/node/mounts.h"

#include <algorithm>

#include "provider/cloud/guest/shares.h"
#include "provider/gcp/bucket_store.h"
#include "provider/gcp/node/node.h"

namespace neap::provider::gcp {
namespace {

Result<std::string> address_of(const ClusterName& cluster, const std::string& storage) {
  const auto published = NEAP_TRY(BucketStore(NEAP_TRY(open_own_site(cluster))).get(address_key(storage)));
  if (published) return published->content;
  return fail("boot_failed", fmt::format("the store has no address for {}", storage), "run neap up again");
}

}  // namespace

std::vector<Share> shares_in(const NodeConfig& config) {
  std::vector<Share> shares;
  for (const Mount& mount : config.mounts) {
    const GcpShare& share = mount.gcp;
    // The blueprint's reader has said why this one is left out.
    if (share.fs_type.empty()) continue;
    shares.push_back({share.store, mount.path, share.fs_type, share.server, share.remote, share.options});
  }
  // Those that hold others first.
  std::ranges::sort(shares, {}, &Share::path);
  return shares;
}

Result<> mount_google_share(const ClusterName& cluster, Share share, Duration patience) {
  if (share.server.empty()) {
    Result<std::string> address;
    wait_until([&] { return (address = address_of(cluster, share.name)).has_value(); }, Deadline(patience), 3s, 200ms);
    share.server = NEAP_TRY(address);
  }
  return mount_share(share, patience, google_barriers);
}

}  // namespace neap::provider::gcp
