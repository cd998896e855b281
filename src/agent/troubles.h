#pragma once

// What is wrong with a service that jobs can do without. Each code has at most one, which becomes a finding.

#include "agent/journal.h"

namespace neap::agent {

void report_trouble(Journal& journal, const Error& trouble);
void clear_trouble(Journal& journal, std::string_view code);

}  // namespace neap::agent
