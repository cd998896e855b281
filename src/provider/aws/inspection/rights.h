#pragma once

// What a file needs of the operator's IAM policy, as questions for IAM's simulator. Pure.

#include <map>
#include <set>

#include "spec/spec.h"

namespace neap::provider::aws {

// docs/aws-operator-policy.json, which the build copies in.
extern const char* const operator_policy;

// A statement is for the feature whose name its Sid starts with. None if that is no feature's.
std::optional<bool> needs_statement(const Spec& spec, std::string_view sid);

// May the operator do these to that resource?
struct Question {
  std::string resource;
  std::map<std::string, std::string> actions;  // with the Sid that grants each
  std::map<std::string, std::string> context;
};

// `spec` has its account, partition and region.
std::vector<Question> questions_for(const Spec& spec);

}  // namespace neap::provider::aws
