#pragma once

// The user's own prologs, where a hook of neap's has taken their place in slurm.conf.

#include "slurm/installation.h"
#include "spec/spec.h"

namespace neap::slurm {

// It is the Prolog of every compute node once any checks its GPUs.
inline constexpr auto job_prolog_hook = "/opt/neap/bin/neap-job-prolog";

// Those that this hook stands in for. `site_settings` is the text of the site's own lines.
std::vector<std::string> user_job_prologs(const Scheduling& scheduling, std::string_view site_settings,
                                          Version version);

// `list` has one name or pattern to a line. Gives the first status that is not 0.
int run_prologs_in(const Path& list);

}  // namespace neap::slurm
