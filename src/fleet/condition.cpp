#include "fleet/condition.h"

#include <algorithm>
#include <utility>

namespace neap::fleet {
namespace {

using enum Condition;

std::pair<Keeping, std::string_view> row_of(Condition condition) {
  switch (condition) {
    case off: return {Keeping::at_rest, "off"};
    case idle: return {Keeping::at_rest, "idle"};
    case busy: return {Keeping::at_rest, "busy"};
    case serving: return {Keeping::at_rest, "ready"};
    case awaiting_slurm: return {Keeping::passing, "waiting"};
    case booting:
    case joining:
    case rebooting: return {Keeping::passing, "booting"};
    case completing: return {Keeping::passing, "busy"};
    case unresponsive: return {Keeping::passing, "unresponsive"};
    case draining:
    case lingering: return {Keeping::passing, "departing"};
    case kept: return {Keeping::passing, "failed"};
    case asleep:
    case wanted:
    case left_down:
    case reprieved: return {Keeping::remedied, "waiting"};
    case barred: return {Keeping::remedied, "unavailable"};
    case latched: return {Keeping::remedied, "latched"};
    case reusable: return {Keeping::remedied, "off"};
    case outdated:
    case evicted:
    case reclaimed:
    case unwanted:
    case stopping:
    case stopped: return {Keeping::remedied, "departing"};
    case boot_failed:
    case boot_timed_out:
    case faulted:
    case lost:
    case hung:
    case stuck: return {Keeping::remedied, "failed"};
    case held: return {Keeping::operators, "held"};
    case unknown: return {Keeping::unknown, "unknown"};
  }
  std::unreachable();
}

}  // namespace

Keeping keeping_of(Condition condition) { return row_of(condition).first; }
std::string_view word_for(Condition condition) { return row_of(condition).second; }

bool is_one_of(Condition condition, std::initializer_list<Condition> all) {
  return std::ranges::find(all, condition) != all.end();
}

bool is_failing(Condition condition) {
  return is_one_of(condition, {boot_failed, boot_timed_out, faulted, lost, hung, stuck});
}

bool is_in_service(Condition condition) { return is_one_of(condition, {idle, busy, completing, serving}); }

}  // namespace neap::fleet
