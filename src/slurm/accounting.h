#pragma once

// Slurm's configuration for accounting, from plain values.

#include "slurm/config.h"

namespace neap::slurm {

inline constexpr std::uint16_t slurmdbd_port = 6819;
// In the head's own MariaDB.
inline constexpr auto own_database = "slurm_acct_db";

// For slurm.conf. None without accounting.
SlurmSettings accounting_settings(const Accounting& accounting, const Site& site);
// Also without the user's own settings that slurmctld refuses when it has no slurmdbd.
Scheduling without_accounting(Scheduling scheduling);

// A slurm.conf with no more than sacctmgr needs.
std::string render_client_conf(const ClusterName& cluster, const Accounting& accounting, const Site& site);
// Fails for a password that the syntax cannot hold, which slurmdbd would quote in its log.
Result<std::string> render_slurmdbd_conf(const ClusterName& cluster, const Accounting& accounting,
                                         std::string_view password, const Path& pid_file);

}  // namespace neap::slurm
