#include "agent/boot.h"
#include "provider/checks/node_checks.h"

namespace neap::agent {

Result<> warn_of_lacks(Boot& boot) {
  // The storage step says so if they cannot be listed.
  auto shares = boot.environment.shares(boot.config()).value_or(std::vector<provider::Share>{});
  for (const Error& lack : check_node(needs_of(boot.config(), std::move(shares), boot.environment.traits())))
    boot.journal.say(fmt::format("warning: {}; the boot fails unless a script mends that", lack.cause));
  return {};
}

Result<> check_hardware(Boot& boot) {
  return provider::as_one(check_machine(provider::needs_of(boot.config(), {}, boot.environment.traits())));
}

}  // namespace neap::agent
