#include "provider/gcp/node/mounts.h"

#include "base/log.h"
#include "provider/cloud/guest/mount_table.h"
#include "provider/gcp/bucket_store.h"
#include "provider/gcp/node/node.h"

namespace neap::provider::gcp {
namespace {

Result<std::string> address_of(const ClusterName& cluster, const std::string& storage) {
  const auto published = NEAP_TRY(BucketStore(NEAP_TRY(open_own_site(cluster))).get(address_key(storage)));
  if (published) return published->content;
  return fail("boot_failed", fmt::format("the store has no address for {}", storage));
}

}  // namespace

Command mount_command(const GcpShare& share, const Path& path) {
  const bool is_bucket = share.fs_type == "gcsfuse";
  std::string options = share.options.empty() ? "defaults" : share.options;
  // Root mounts it, and else nobody but root could enter.
  if (is_bucket && !options.contains("allow_other")) options += ",allow_other";
  if (share.fs_type == "nfs" && !options.contains("retry=")) options += ",retry=0";
  return {.argv = {"mount", "-t", share.fs_type, "-o", options,
                   is_bucket ? share.server : share.server + ":" + share.remote, path}};
}

Result<> mount_share(const ClusterName& cluster, GcpShare share, const Path& path, Duration patience) {
  // The blueprint's reader has said why this one is left out.
  if (share.fs_type.empty() || NEAP_TRY(type_mounted_at(path))) return {};
  if (!find_program("mount." + share.fs_type)) {
    return fail("boot_failed", fmt::format("the image lacks mount.{}, which {} needs", share.fs_type, path),
                "use an image with that client; neap's boot installs nothing");
  }
  NEAP_TRY(make_directory(path));
  const auto attempt = [&]() -> Result<> {
    if (share.server.empty()) share.server = NEAP_TRY(address_of(cluster, share.store));
    NEAP_TRY(output_of(mount_command(share, path), std::min<Duration>(patience, 1min)));
    return {};
  };
  Result<> mounted;
  const auto try_and_tell = [&] {
    const bool is_first = mounted.has_value();
    mounted = attempt();
    if (is_first && !mounted) log("cannot mount {} yet: {}", path, mounted.error().cause);
    return mounted.has_value();
  };
  if (wait_until(try_and_tell, Deadline(patience), 3s, 200ms)) return {};
  return fail("boot_failed", fmt::format("cannot mount {}: {}", path, mounted.error().cause),
              share.fs_type == "gcsfuse"
                  ? "check the bucket's name, and that the node's service account may use it"
                  : "check the server's address and the options, and that the node's network reaches it");
}

}  // namespace neap::provider::gcp
