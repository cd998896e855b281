// Slurm's state across a change of release.

#include "agent/boot.h"
#include "agent/directories.h"
#include "base/text.h"
#include "protocol/layout.h"

namespace neap::agent {
namespace {

// The release that has last run on the state. The second exists from a backup until the head has booted.
Path release_file() { return Path(layout::volume) / "slurm-release"; }
Path upgrade_file() { return Path(layout::volume) / "slurm-upgrade"; }
Path backup_of(slurm::Version version) { return fmt::format("{}-{}", layout::slurm_state, text_of(version)); }

Result<std::optional<slurm::Version>> version_in(const Path& file) {
  return slurm::parse_version(NEAP_TRY(read_file_if_present(file)).value_or(""));
}

}  // namespace

Result<> prepare_slurm_state(Boot& boot) {
  const slurm::Version own = boot.slurm_version;
  const auto last = NEAP_TRY(version_in(release_file()));
  const auto attempted = NEAP_TRY(version_in(upgrade_file()));
  if (!last || attempted == own) return {};
  if (own != *last) NEAP_TRY(slurm::check_upgrade(*last, own));
  if (attempted) {
    boot.journal.say(
        fmt::format("Slurm {} never served, so the state goes back to {}", text_of(*attempted), backup_of(*last)));
    NEAP_TRY(copy_whole(backup_of(*last), layout::slurm_state));
    NEAP_TRY(remove_tree(upgrade_file()));
  }
  if (own == *last) return {};
  boot.journal.say(fmt::format("upgrading Slurm from {} to {}; its state is backed up in {}", text_of(*last),
                               text_of(own), backup_of(*last)));
  NEAP_TRY(copy_whole(layout::slurm_state, backup_of(*last)));
  return write_atomically(upgrade_file(), text_of(own), {.durable = true});
}

Result<> confirm_slurm_state(Boot& boot) {
  if (NEAP_TRY(version_in(release_file())) != boot.slurm_version)
    NEAP_TRY(write_atomically(release_file(), text_of(boot.slurm_version), {.durable = true}));
  return remove_tree(upgrade_file());
}

}  // namespace neap::agent
