#pragma once

// What the Toolkit's flags make of neap's findings. Pure.

#include <span>

#include "formats/toolkit/expansion.h"

namespace neap::cli::gcluster {

struct Validators {
  std::string level = "ERROR";  // or WARNING or IGNORE
  std::set<std::string> skipped;
};

// Findings about the file alone. Only those that are the Toolkit's validators change.
std::vector<Finding> judge_offline(std::vector<Finding> findings, const Validators& validators);
bool asks_the_cloud(const Validators& validators);
// What asking the cloud has added.
std::vector<Finding> judge_online(std::vector<Finding> findings, const Validators& validators);
Result<> check_validator_names(const std::set<std::string>& names);

// The groups that --only or --skip leave out. neap makes a cluster whole, so none of them may be a part of it.
Result<std::vector<formats::toolkit::GroupOutline>> groups_left_out(const formats::toolkit::Outline& outline,
                                                                    const std::set<std::string>& only,
                                                                    const std::set<std::string>& skip);

}  // namespace neap::cli::gcluster
