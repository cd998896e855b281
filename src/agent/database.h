#pragma once

// MariaDB on the head node. It has no port and no password: only the Slurm user reaches its socket.

#include "provider/node_environment.h"
#include "slurm/installation.h"

namespace neap::agent {

inline constexpr auto database_service = "mariadb";
// Only the Slurm user may enter it.
inline const Path accounting_runtime = "/run/neap/accounting";
inline const Path database_socket = accounting_runtime / "mariadb.sock";

// Makes the database on the state volume if need be, fits it to this image, and returns once it answers.
Result<> start_database(provider::NodeEnvironment& environment, const Account& owner, slurm::Version release);

}  // namespace neap::agent
