#pragma once

// What a survey says about one cluster. Pure.

#include "provider/gcp/survey.h"

namespace neap::provider::gcp {

// The order of deletion: see Found::stage.
int stage_of(std::string_view kind);
// A VM's InstanceId; else its link.
std::string id_of(const Item& item);
// Whether a VM of this status runs, or is about to.
bool is_running(std::string_view status);

std::vector<Found> found_in(const Survey& survey, const ClusterName& cluster);

// The first reason why these cannot be made: an API that is off, a name that is taken, or a change that cannot be.
Result<> check_parts(const std::vector<Part>& parts, const Survey& survey, const Desired& desired);
Failure name_taken(const Part& part, const Value& holder, const Spec& spec);

}  // namespace neap::provider::gcp
