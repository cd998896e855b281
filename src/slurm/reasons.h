#pragma once

#include <string>
#include <string_view>

namespace neap::slurm {

// Who has taken a node out of service, as its Reason tells.
enum class Author {
  neap,
  slurm,          // for a fault that it saw
  power_request,  // `power_down_asap`, or a reboot: Slurm ends these itself
  other_manager,  // ParallelCluster's or slurm-gcp's
  person,
};

Author author_of(std::string_view reason);
// One short line with neap's mark. Of a long text the middle goes: the step is at its start, and the output at its end.
std::string own_reason(std::string_view text);

}  // namespace neap::slurm
