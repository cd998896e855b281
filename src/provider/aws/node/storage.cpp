#include "provider/aws/node/storage.h"

#include <sys/stat.h>

#include <algorithm>

#include "base/digest.h"
#include "base/log.h"
#include "base/text.h"
#include "protocol/layout.h"
#include "provider/aws/client/api.h"
#include "provider/aws/names.h"
#include "provider/aws/node/volumes.h"
#include "provider/cloud/guest/guest.h"
#include "provider/cloud/guest/home.h"
#include "provider/cloud/guest/shares.h"

namespace neap::provider::aws {
namespace {

const Path volume_exports = "/etc/exports.d/neap-volumes.exports";

std::string efs_options(const AwsShare& share) {
  std::string options = "noresvport,tls";  // the other two work only over TLS
  if (share.uses_iam) options += ",iam";
  if (!share.access_point.empty()) options += ",accesspoint=" + share.access_point;
  return options;
}

// The same on a rebuilt head, and above that of /home.
int export_id_of(const Mount& mount) {
  return 0x10000 + std::stoi(served_path(mount).filename().native().substr(0, 7), nullptr, 16);
}

// New storage belongs to root, and would be of no use to anyone. Once, so that the owner's own choice stays.
void open_to_all(const Mount& mount, const Locator& made) {
  if (!mount.aws.existing.empty() || mount.path == "/home") return;
  const Path done = Path(layout::volume) / "opened" / short_digest(mount.kind + mount.name);
  if (path_exists(done)) return;
  auto names = list_directory(mount.path).value_or(std::vector<std::string>{"unknown"});
  std::erase(names, "lost+found");
  if ((names.empty() || made.is_linked) && chmod(mount.path.c_str(), 01777) != 0)
    log("{}", system_failure("open " + mount.path + " to all users").error().cause);
  if (make_directory(done.parent_path(), 0700)) std::ignore = write_atomically(done, "");
}

}  // namespace

Share share_of(const Mount& mount, const Locator& made) {
  const AwsShare& aws = mount.aws;
  Share share{mount.name, mount.path, "nfs", aws.server, aws.remote, "hard", aws.server_version};
  if (aws.server.empty())
    std::tie(share.server, share.remote, share.server_version) = std::tie(made.server, made.remote, made.version);
  const auto choose = [&](std::string type, std::string options) {
    share.fs_type = std::move(type);
    share.options = std::move(options);
  };
  if (mount.kind == "ebs") {
    share.remote = served_path(mount);
    choose("nfs4", "hard,noatime");
  } else if (mount.kind == "efs" && (aws.uses_tls || aws.uses_iam || !aws.access_point.empty())) {
    choose("efs", efs_options(aws));
  } else if (mount.kind == "efs") {
    // As AWS advises. It takes no amazon-efs-utils.
    choose("nfs4", "nfsvers=4.1,rsize=1048576,wsize=1048576,hard,timeo=600,retrans=2,noresvport");
  } else if (mount.kind == "fsx_lustre" || mount.kind == "file_cache") {
    choose("lustre", "flock,user_xattr,noatime");
  } else if (mount.kind == "fsx_openzfs") {
    choose("nfs", "hard,nfsvers=4.2");
  }
  return share;
}

// `up` writes a volume's record only once this head runs.
Result<Locator> NodeStorage::locate(const Mount& mount, Duration patience) const {
  if (mount.kind == "ebs" && !serves(mount)) return Locator{.server = head_.text()};
  if (!mount.aws.server.empty()) return Locator{};
  const auto api = NEAP_TRY(Api::open({.region = self_.region}));
  const auto read = [&]() -> Result<Locator> {
    const S3Request request{.bucket = bucket_name(self_.account, self_.region, config_.cluster),
                            .key = locator_key(mount.name)};
    Locator locator = NEAP_TRY(decode_locator(NEAP_TRY(api->s3(request)).body));
    const bool is_current = locator.server == self_.node.instance.text() &&
                            std::ssize(locator.volumes) == mount.aws.volumes &&
                            (mount.aws.existing.empty() || locator.volumes[0].id == mount.aws.existing);
    if (serves(mount) ? is_current : locator.volumes.empty()) return locator;
    return fail("NoSuchKey", "it is of an earlier head node or of other storage");
  };
  Result<Locator> locator;
  wait_until([&] { return (locator = read()).has_value(); }, Deadline(patience), 3s, 200ms);
  if (locator) return locator;
  return fail("boot_failed",
              fmt::format("cannot read from the cluster's bucket where {} is: {}", mount.path, locator.error().cause),
              locator.error().code == "unreachable" ? "give the node's subnet a route or a gateway endpoint to S3"
                                                    : "run neap up again");
}

std::vector<Share> NodeStorage::shares() const {
  std::vector<Share> all;
  for (const Mount& mount : config_.mounts) {
    // Only Lustre's record says anything about the client that it takes.
    const bool asks = mount.kind == "fsx_lustre";
    if (!serves(mount)) all.push_back(share_of(mount, asks ? locate(mount, 0s).value_or(Locator{}) : Locator{}));
  }
  return all;
}

Result<> NodeStorage::mount_from_network(const Mount& mount) const {
  const Duration patience = mount_patience(config_);
  const Locator made = NEAP_TRY(locate(mount, patience));
  NEAP_TRY(mount_share(share_of(mount, made), patience));
  if (config_.role == Role::head) open_to_all(mount, made);
  return {};
}

Result<> NodeStorage::mount_from_volumes(const Mount& mount) const {
  const Duration patience = mount_patience(config_);
  const Locator made = NEAP_TRY(locate(mount, patience));
  if (auto mounted = mount_volumes(mount, made.volumes, patience); !mounted) {
    mounted.error().cause = fmt::format("cannot mount {}: {}", mount.path, mounted.error().cause);
    return mounted;
  }
  NEAP_TRY(make_directory(mount.path));
  if (std::error_code absent; !equivalent(served_path(mount), Path(mount.path), absent))
    NEAP_TRY(output_of({.argv = {"mount", "--bind", served_path(mount), mount.path}}, 60s));
  open_to_all(mount, made);
  return {};
}

Result<> NodeStorage::mount_one(const Mount& mount) const {
  const auto act = [&] { return serves(mount) ? mount_from_volumes(mount) : mount_from_network(mount); };
  const bool covers_keys = config_.role == Role::head && mount.path == "/home";
  return covers_keys ? cover_home(config_.user, self_.node.instance, act) : act();
}

// All volumes are in place before the server starts, or it would tell their clients that their files are stale.
Result<> NodeStorage::mount_all(std::span<const std::string_view> networks) const {
  const bool head_has_home = std::ranges::count(config_.mounts, "/home", &Mount::path) == 0;
  std::string exports;
  for (const Mount& mount : config_.mounts) {
    if (!serves(mount)) continue;
    NEAP_TRY(mount_one(mount));
    exports += render_export(served_path(mount), export_id_of(mount), networks);
  }
  if (head_has_home) {
    NEAP_TRY(config_.role == Role::head ? bind_home(config_.user, self_.node.instance)
                                        : mount_home(head_, mount_patience(config_), aws_barriers));
  }
  if (!exports.empty() || path_exists(volume_exports)) NEAP_TRY(serve_exports(volume_exports, exports));
  if (head_has_home && config_.role == Role::head) NEAP_TRY(export_home(networks));
  for (const Mount& mount : config_.mounts) {
    if (!serves(mount)) NEAP_TRY(mount_one(mount));
  }
  return {};
}

Result<> stop_serving(const Mount& mount) {
  if (const auto present = NEAP_TRY(read_file_if_present(volume_exports))) {
    std::string rest;
    for (const auto line : lines_of(*present)) {
      if (!line.starts_with(served_path(mount).native())) rest += fmt::format("{}\n", line);
    }
    NEAP_TRY(serve_exports(volume_exports, rest));
  }
  return release_volumes(mount);
}

}  // namespace neap::provider::aws
