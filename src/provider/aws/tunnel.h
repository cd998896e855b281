#pragma once

#include <span>
#include <string>

#include "base/error.h"

namespace neap::provider::aws {

// ssh's ProxyCommand: joins standard input and output to an instance's sshd, at the first of `addresses` that answers
// and else through Session Manager.
Result<> run_tunnel(const std::string& region, const std::string& instance, std::span<const std::string> addresses);

}  // namespace neap::provider::aws
