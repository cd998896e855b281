#pragma once

#include <optional>
#include <string>

#include "base/error.h"

namespace neap::sandbox {

// Tries everything that a sandbox needs of the kernel, and leaves nothing. Needs a process with one thread.
Result<> probe();

// The switches with which distributions forbid user namespaces. None where the kernel lacks one.
struct KernelSwitches {
  std::optional<std::int64_t> max_user_namespaces;
  std::optional<std::int64_t> unprivileged_userns_clone;
  std::optional<std::int64_t> apparmor_restrict_unprivileged_userns;
};

// The error for a probe that failed with `symptom`, with the command that mends it.
Error explain_refusal(const Error& symptom, const KernelSwitches& switches, bool is_root, const std::string& program);

}  // namespace neap::sandbox
