#include "agent/homes.h"

#include "agent/managed_block.h"
#include "base/accounts.h"

namespace neap::agent {
namespace {

Result<std::string> run_at_home(const Account& user, const char* script, std::string_view input = {}) {
  return output_of({.argv = {"sh", "-c", script}, .user = user, .directory = user.home}, 60s, input);
}

}  // namespace

Result<> make_home(const Account& user, mode_t mode) {
  NEAP_TRY(make_directory(user.home, mode, user.ids));
  NEAP_TRY(run_at_home(user, "[ -e .profile ] || [ -e .bash_profile ] || cp -rn /etc/skel/. . 2>/dev/null || true"));
  return {};
}

Result<> make_cluster_key(const Account& user) {
  constexpr auto script = R"(
    umask 077
    mkdir -p .ssh
    [ -e .ssh/id_ed25519 ] || ssh-keygen -q -t ed25519 -N '' -C neap -f .ssh/id_ed25519
    [ -e .ssh/id_ed25519.pub ] || ssh-keygen -y -P '' -f .ssh/id_ed25519 >.ssh/id_ed25519.pub
    cat .ssh/id_ed25519.pub)";
  return admit_keys(user, NEAP_TRY(run_at_home(user, script)));
}

Result<> admit_listed_keys(const Account& user, std::span<const std::string> keys) {
  std::string block;
  for (const auto& key : keys) block += key + "\n";
  const std::string before = NEAP_TRY(run_at_home(user, "[ ! -e .ssh/authorized_keys ] || cat .ssh/authorized_keys"));
  const std::string after = with_block(before, block, Position::first);
  if (after == before) return {};
  NEAP_TRY(
      run_at_home(user, "umask 077; mkdir -p .ssh && cat >.ssh/.keys && mv .ssh/.keys .ssh/authorized_keys", after));
  return {};
}

}  // namespace neap::agent
