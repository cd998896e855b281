#pragma once

#include "cli/outcome.h"

namespace neap::cli {

std::string to_json(const Outcome& outcome);
// Without the findings.
std::string to_text(const Outcome& outcome);
std::string to_text(const PlanView& plan);

std::string headline_of(const ClusterView& cluster);
// The rate and the sum so far, in lines of at most 80 columns. None without prices.
std::vector<std::string> spend_lines(const ClusterView& cluster);

std::string label_of(const provider::ResourceKey& key);

// As a compiler would. `source_line` is the line that its place names, if known.
std::string to_text(const Finding& finding, std::string_view source_line);
void print_findings(std::span<const Finding> findings);

// The result on standard output, and as text its findings on standard error. False if it could not be written.
bool print(const Outcome& outcome, bool json);

}  // namespace neap::cli
