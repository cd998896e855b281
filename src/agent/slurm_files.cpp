#include "agent/slurm_files.h"

#include "agent/managed_block.h"
#include "protocol/layout.h"
#include "slurm/accounting.h"

namespace neap::agent {

slurm::Site site_of(const Boot& boot) {
  const provider::Traits traits = boot.environment.traits();
  return {.version = boot.slurm_version,
          .head = boot.data.controller,
          .has_cgroups = traits.has_cgroups,
          .has_own_hardware = traits.has_own_hardware};
}

Result<> write_slurm_files(const Boot& boot, const Scheduling& wanted, const Path& directory) {
  const bool lacks_slurmdbd = boot.config().role == Role::head && !boot.keeps_accounts;
  const Scheduling scheduling = lacks_slurmdbd ? slurm::without_accounting(wanted) : wanted;
  const slurm::Site site = site_of(boot);
  NEAP_TRY(make_directory(directory));
  NEAP_TRY(write_atomically(directory / "cgroup.conf", slurm::render_cgroup_conf(scheduling, site)));
  NEAP_TRY(write_atomically(directory / "gres.conf", slurm::render_gres_conf(scheduling, site)));
  if (!scheduling.included.content.empty())
    NEAP_TRY(write_atomically(directory / slurm::included_file, scheduling.included.content + "\n"));
  // One without the block is the image's.
  const std::string present = NEAP_TRY(read_file_if_present(boot.slurm.config_file())).value_or("");
  const std::string ours = slurm::render_slurm_conf(boot.config().cluster, scheduling, site);
  return write_atomically(directory / "slurm.conf",
                          with_block(has_block(present) ? present : "", ours, Position::first));
}

Result<> write_site_settings(const Boot& boot) {
  const bool is_head = boot.config().role == Role::head;
  const auto present = NEAP_TRY(read_file_if_present(layout::site_settings));
  if (present && (is_head || present == boot.assignment.site_settings)) return {};
  NEAP_TRY(make_directory(Path(layout::site_settings).parent_path()));
  return write_atomically(layout::site_settings, boot.assignment.site_settings);
}

}  // namespace neap::agent
