#include "provider/cloud/guest/shares.h"

#include <algorithm>

#include "base/log.h"
#include "base/text.h"
#include "net/socket.h"
#include "provider/checks/mount_failure.h"
#include "provider/checks/node_checks.h"
#include "provider/cloud/guest/mount_table.h"

namespace neap::provider {
namespace {

// An image may have a partition where a share belongs, as hardened ones do for /home.
bool is_on_a_disk(std::string_view type) { return type.starts_with("ext") || type == "xfs" || type == "btrfs"; }

Reach probe(const Server& server) {
  if (server.host.empty()) return Reach::open;
  const Deadline deadline(3s);
  const auto connected = net::connect_by_name(server.host, server.port, deadline);
  if (connected) return Reach::open;
  if (connected.error().cause.contains("does not resolve")) return Reach::no_name;
  return connected.error().cause.contains("refused") ? Reach::refused : Reach::silent;
}

// The server is probed only afterwards, as a client may know other ways to it.
Result<> try_mount(const Share& share, Duration timeout, std::string_view barriers) {
  const auto mounted = output_of(mount_command(share), timeout);
  if (mounted) return {};
  const auto lnet_port = parse_integer(trim(read_file("/sys/module/lnet/parameters/accept_port").value_or("")));
  const Server server = server_of(share, lnet_port);
  return Failure(explain_mount(
      share, {server, probe(server), mounted.error().cause, read_drivers({module_of(share)}, {})}, barriers));
}

// An NFS server may not have exported the path yet; a Lustre that answers has its name for good.
bool is_lasting(const Share& share, const Error& error) {
  return error.code == "no_kernel_module" || (error.code == "wrong_mount_name" && share.fs_type == "lustre");
}

}  // namespace

Command mount_command(const Share& share) {
  const bool is_bucket = share.fs_type == "gcsfuse";
  std::string options = share.options.empty() ? "defaults" : share.options;
  // Root mounts it, and else nobody but root could enter.
  if (is_bucket && !options.contains("allow_other")) options += ",allow_other";
  if (share.fs_type.starts_with("nfs") && !options.contains("retry=")) options += ",retry=0";
  const bool lacks_network = share.fs_type == "lustre" && !share.server.contains('@');
  const std::string source =
      is_bucket ? share.server : fmt::format("{}{}:{}", share.server, lacks_network ? "@tcp" : "", share.remote);
  return {.argv = {"mount", "-t", share.fs_type, "-o", options, source, share.path}};
}

Result<> mount_share(const Share& share, Duration patience, std::string_view barriers) {
  if (const auto present = NEAP_TRY(type_mounted_at(share.path)); present && !is_on_a_disk(*present)) return {};
  Result<> mounted = as_one(check_client(share));
  if (mounted) {
    NEAP_TRY(make_directory(share.path));
    const Deadline deadline(patience);
    const auto is_settled = [&] {
      const bool is_first = mounted.has_value();
      mounted = try_mount(share, std::clamp<Duration>(deadline.left(), 10s, 1min), barriers);
      if (is_first && !mounted) log("cannot mount {} yet: {}", share.path, mounted.error().cause);
      return mounted || is_lasting(share, mounted.error());
    };
    wait_until(is_settled, deadline, 3s, 200ms);
  }
  if (!mounted) mounted.error().cause = fmt::format("cannot mount {}: {}", share.path, mounted.error().cause);
  return mounted;
}

}  // namespace neap::provider
