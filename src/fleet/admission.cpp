#include "fleet/admission.h"

namespace neap::fleet {
namespace {

// The Lustre client takes 988 and 1018 to 1023, on behalf of any user.
bool only_root_can_use(std::uint16_t port) { return port > 0 && port < 1018 && port != 988; }

Failure refuse(std::string cause) {
  return fail("enrolment_refused", std::move(cause), "nothing, unless this is a node's own agent");
}

}  // namespace

Result<> admit(const Applicant& applicant, const Binding* binding) {
  if (!only_root_can_use(applicant.port)) return refuse("an enrolment must come from a privileged port");
  if (binding == nullptr || binding->address.empty()) {
    return fail("try_again", "the provider has not listed this instance yet", "try again");
  }
  if (binding->address != applicant.address) return refuse("that instance is not at this address");
  if (binding->released) return refuse("that instance is being terminated");
  // The same key again is a request whose answer was lost.
  if (!binding->key.empty() && binding->key != applicant.key) return refuse("that instance has enrolled already");
  return {};
}

std::optional<std::vector<NodeName>> laggards_among(std::span<const NodeName> nodes, const Ledger& ledger,
                                                    const HostsTable& hosts,
                                                    const std::map<InstanceId, HostsCursor>& cursors) {
  const HostsCursor needed = hosts.cursor_for(nodes);
  std::vector<NodeName> laggards;
  for (const auto& node : nodes) {
    const Binding* binding = find_in(ledger.bindings, node);
    if (binding == nullptr || !binding->joined || binding->released) return std::nullopt;
    const HostsCursor* cursor = find_in(cursors, binding->instance);
    if (nodes.size() > 1 && (cursor == nullptr || !has_reached(*cursor, needed))) laggards.push_back(node);
  }
  return laggards;
}

bool is_abandoned(const JobStart& start, const slurm::Job* job) {
  return job == nullptr || job->state != "CONFIGURING" || job->restarts != start.restarts;
}

}  // namespace neap::fleet
