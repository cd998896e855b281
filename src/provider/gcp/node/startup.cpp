#include "provider/gcp/node/startup.h"

#include "base/text.h"
#include "net/encoding.h"
#include "provider/cloud/guest/first_boot.h"
#include "provider/gcp/graph.h"

namespace neap::provider::gcp {
namespace {

constexpr std::string_view fetch_from_store = R"sh(
[[ -z ${NEAP_GCP_ENDPOINT_URL:-} ]] || url=${NEAP_GCP_ENDPOINT_URL%/}/${url#*://*/}

fetch() {
  local reply token server=${GCE_METADATA_HOST:-169.254.169.254}
  if ! { reply=$(request --noproxy '*' --fail --max-time 10 --header 'Metadata-Flavor: Google' \
    "http://$server/computeMetadata/v1/instance/service-accounts/default/token") &&
    token=$(member access_token "$reply"); }; then
    echo "the metadata server gave no token for the VM's service account" >&2
    return 1
  fi
  headers "Authorization: Bearer $token" | request --config - --fail --output "$1" "$url"
}
)sh";

// Only a disk that blkid can read, and finds nothing on, is formatted.
constexpr std::string_view serve_exports = R"sh(
until [[ -e $device ]]; do sleep 1; done
if ! mountpoint -q /exports; then
  head -c 4096 "$device" >/dev/null
  status=0
  blkid -p -o export "$device" || status=$?
  ((status != 2)) || mkfs.ext4 -q -F -L neap -E nodiscard "$device"
  mkdir -p /exports
  mount -t ext4 -o noatime "$device" /exports
fi
mkdir -p /etc/exports.d "${exports[@]}"
for path in "${exports[@]}"; do
  printf '%s *(rw,sync,no_root_squash,no_subtree_check)\n' "${path// /\\040}"
done >/etc/exports.d/neap.exports
systemctl start nfs-server.service
exportfs -ra
)sh";

}  // namespace

std::string head_startup_script(const BootData& boot, std::string_view bucket) {
  return first_boot_script(
      boot,
      {.url = fmt::format("{}b/{}/o/{}?alt=media", public_base(Service::storage), bucket,
                          net::url_encode(store_key::program(boot.program))),
       .fix = "give the head's subnetwork a way to Google's APIs (Private Google Access, NAT or a public address), "
              "and its service account the scope cloud-platform",
       .patience = 15min,
       .fetch = fetch_from_store});
}

std::string nfs_server_script(const std::vector<std::string>& exports) {
  return fmt::format("#!/bin/bash\nset -eu\nexport PATH={}\ndevice=/dev/disk/by-id/google-{}\nexports=({})\n{}",
                     system_path, state_device, shell_command(exports), serve_exports);
}

}  // namespace neap::provider::gcp
