#include "agent/local_home.h"

#include "base/accounts.h"
#include "base/digest.h"
#include "protocol/layout.h"

namespace neap::agent {
namespace {

const Path local_homes = "/local/home";

}  // namespace

Result<> move_home_to_local(Boot& boot) {
  NEAP_TRY(make_directory(local_homes));
  if (boot.config().role == Role::head) {
    const Path kept = Path(layout::volume) / "local-home";
    NEAP_TRY(make_directory(kept));
    if (std::error_code absent; !equivalent(kept, local_homes, absent))
      NEAP_TRY(output_of({.argv = {"mount", "--bind", kept, local_homes}}, 60s));
  }
  const Account before = NEAP_TRY(find_account(boot.config().user));
  Account after = before;
  after.home = local_homes / before.name;
  if (before.home == after.home) return {};
  if (!path_exists(after.home) && path_exists(before.home)) {
    // Under another name until it is whole.
    const Path partial = after.home.native() + ".partial";
    NEAP_TRY(remove_tree(partial));
    NEAP_TRY(output_of({.argv = {"cp", "-a", before.home, partial}}, 30min));
    NEAP_TRY(rename_path(partial, after.home));
  }
  NEAP_TRY(admit_keys(after, read_file(before.home / ".ssh/authorized_keys").value_or("")));
  NEAP_TRY(output_of({.argv = {"usermod", "--home", after.home, "--", before.name}}, 1min));
  return {};
}

Result<> pass_on_user_key(Boot& boot, const Account& user) {
  // A /home that was kept has an earlier cluster's too.
  const Path shared = "/home/.neap/user-key-" + short_digest(boot.data.fingerprint);
  if (boot.config().role == Role::head) {
    const Command read{.argv = {"cat", ".ssh/id_ed25519.pub"}, .user = user, .directory = user.home};
    NEAP_TRY(make_directory(shared.parent_path()));
    return write_atomically(shared, NEAP_TRY(output_of(read, 60s)));
  }
  Result<std::string> key;
  if (wait_until([&] { return (key = read_file(shared)).has_value(); }, boot.deadline)) return admit_keys(user, *key);
  return fail("boot_failed", fmt::format("the head node has not shared {}'s key: {}", user.name, key.error().cause),
              "see neap logs for the head node");
}

}  // namespace neap::agent
