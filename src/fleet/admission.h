#pragma once

// Who may enrol, and when a job may start.

#include "fleet/hosts_table.h"
#include "fleet/world.h"

namespace neap::fleet {

struct Applicant {
  Address address;
  std::uint16_t port = 0;
  std::string key;  // a fingerprint
};

// `binding` is that of the instance that the applicant claims to be. The code "try_again" means just that.
Result<> admit(const Applicant& applicant, const Binding* binding);

// Those of a job's nodes whose agents have yet to write the others' addresses; nothing while any node is still booting.
// `cursors` holds how much of the table each instance's agent has written.
std::optional<std::vector<NodeName>> laggards_among(std::span<const NodeName> nodes, const Ledger& ledger,
                                                    const HostsTable& hosts,
                                                    const std::map<InstanceId, HostsCursor>& cursors);

// Whether Slurm has given up this start of the job, and only waits for the hook to end. `job` is null if it is not
// listed.
bool is_abandoned(const JobStart& start, const slurm::Job* job);

}  // namespace neap::fleet
