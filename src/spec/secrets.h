#pragma once

#include <set>

#include "spec/spec.h"

namespace neap {

// The name of a password that a blueprint holds. The provider keeps it in a secret of the cluster's.
inline constexpr auto blueprint_secret = "cloudsql";

// The names of all that its head node reads.
inline std::set<std::string> secrets_of(const Spec& spec) {
  std::set<std::string> names{spec.munge_key_secret, spec.scheduling.accounting.password_secret};
  if (spec.logins.directory) names.insert(spec.logins.directory->password_secret);
  names.erase("");
  return names;
}

}  // namespace neap
