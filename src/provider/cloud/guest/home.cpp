#include "provider/cloud/guest/home.h"

#include "base/accounts.h"
#include "base/text.h"
#include "provider/cloud/guest/shares.h"
#include "provider/cloud/guest/systemd.h"
#include "provider/cloud/guest/volume.h"

namespace neap::provider {
namespace {

constexpr auto home = "/home";
constexpr auto nfs_server = "nfs-server.service";
constexpr int export_id = 6830;

Result<> require_program(const std::string& name) {
  if (find_program(name)) return {};
  return fail("boot_failed", fmt::format("the image lacks {}, which the head node serves files with", name),
              "use an image with nfs-utils (on Ubuntu, nfs-kernel-server)");
}

}  // namespace

std::string render_export(const Path& directory, int id, std::span<const std::string_view> networks) {
  std::string line = directory;
  for (const auto network : networks) {
    line += fmt::format(" {}(rw,sync,no_root_squash,no_subtree_check,fsid={})", network, id);
  }
  return line + "\n";
}

std::string render_exports(std::span<const std::string_view> networks) {
  return render_export(home, export_id, networks);
}

Result<> cover_home(const std::string& user, const InstanceId& instance, const std::function<Result<>()>& mount) {
  const Account account = NEAP_TRY(find_account(user));
  // Once in an instance's life, so that a key which the user has removed does not come back at a reboot.
  const Path done = Path(layout::agent_state) / instance.text() / "keys-admitted";
  const std::string keys = path_exists(done) ? "" : read_file(account.home / ".ssh/authorized_keys").value_or("");
  NEAP_TRY(mount());
  if (keys.empty()) return {};
  NEAP_TRY(admit_keys(account, keys));
  NEAP_TRY(make_directory(done.parent_path(), 0700));
  return write_atomically(done, "");
}

Result<> bind_home(const std::string& user, const InstanceId& instance) {
  std::error_code absent;
  if (equivalent(volume_home, home, absent)) return {};
  return cover_home(user, instance, []() -> Result<> {
    NEAP_TRY(output_of({.argv = {"mount", "--bind", volume_home, home}}, 60s));
    return {};
  });
}

Result<> export_home(std::span<const std::string_view> networks) {
  return serve_exports("/etc/exports.d/neap.exports", render_exports(networks));
}

Result<> serve_exports(const Path& file, std::string_view lines) {
  NEAP_TRY(require_program("exportfs"));
  // A server that started at the next boot, before the volume is back, would tell clients that their files are stale.
  NEAP_TRY(systemctl({"--no-reload", "disable", nfs_server}));
  NEAP_TRY(make_directory(file.parent_path()));
  NEAP_TRY(write_atomically(file, lines));
  NEAP_TRY(systemctl({"start", nfs_server}));
  NEAP_TRY(output_of({.argv = {"exportfs", "-ra"}}, 60s));
  // The default of 8 threads is too few for a cluster, but works.
  const Path threads = "/proc/fs/nfsd/threads";
  if (parse_integer(trim(read_file(threads).value_or(""))) == 8) std::ignore = write_in_place(threads, "64\n");
  return {};
}

Result<> mount_home(const Address& head, Duration patience, std::string_view barriers) {
  // Hard, so that jobs wait for a head that is being rebuilt rather than lose their writes.
  return mount_share(
      {.path = home, .fs_type = "nfs4", .server = head.text(), .remote = home, .options = "hard,noatime"}, patience,
      barriers);
}

}  // namespace neap::provider
