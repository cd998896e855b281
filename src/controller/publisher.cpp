#include "controller/publisher.h"

#include <algorithm>
#include <set>

#include "base/text.h"

namespace neap::controller {
namespace {

// The loop has nodes to look after.
constexpr Duration time_for_logs = 2s;
constexpr std::ptrdiff_t most_events = 2000;

// What happens to every node goes first, so that a busy hour does not push yesterday's failure out.
void keep_latest(std::vector<Event>& events) {
  const auto is_routine = [](const Event& event) {
    return event.code == "launched" || event.code == "joined" || event.code == "terminated";
  };
  std::ptrdiff_t excess =
      std::min(std::ssize(events) - most_events, std::ranges::count_if(events, is_routine) - most_events / 2);
  std::erase_if(events, [&](const Event& event) { return is_routine(event) && excess-- > 0; });
  if (std::ssize(events) > most_events) events.erase(events.begin(), events.end() - most_events);
}

// What an operator may be waiting for, without what changes with every job and every boot step.
Status essence_of(Status status) {
  status.written = {};
  if (status.spend) status.spend = {.rate = status.spend->rate, .caps = status.spend->caps};
  for (auto& node : status.nodes) {
    if (node.condition == "busy") node.condition = "idle";
    node.slurm_state.clear();
    node.step.clear();
  }
  return status;
}

}  // namespace

Result<> Publisher::append_log(const NodeName& node, const std::string& text) {
  const std::string key = store_key::boot_log(node);
  std::string log = NEAP_TRY(store_.get(key)).value_or(provider::Object{}).content + text;
  keep_tail(log, boot_log_limit);
  return store_.put(key, log);
}

Result<> Publisher::write_logs(const Status& status) {
  std::set<NodeName> unfinished;
  if (next_unfinished_logs_.passed()) {
    next_unfinished_logs_ = Deadline(routine_);
  } else {
    for (const auto& node : status.nodes) {
      if (node.condition == "booting") unfinished.insert(node.name);
    }
  }
  const Deadline deadline(time_for_logs);
  Result<> logged;
  std::erase_if(unwritten_logs_, [&](const auto& log) {
    if (!logged || deadline.passed() || unfinished.contains(log.first)) return false;
    logged = append_log(log.first, log.second);
    return logged.has_value();
  });
  return logged;
}

Result<> Publisher::write_events() {
  if (unwritten_events_.empty()) return {};
  if (!events_) {
    const auto stored = NEAP_TRY(store_.get(store_key::events));
    events_ = decode<EventLog>(stored.value_or(provider::Object{}).content).value_or(EventLog{});
  }
  EventLog log = *events_;
  log.events.insert(log.events.end(), unwritten_events_.begin(), unwritten_events_.end());
  keep_latest(log.events);
  NEAP_TRY(store_.put(store_key::events, encode(log)));
  events_ = std::move(log);
  unwritten_events_.clear();
  next_events_ = Deadline(routine_);
  return {};
}

Result<> Publisher::publish(Status status, const std::map<NodeName, std::string>& new_logs,
                            std::span<const Event> new_events) {
  unwritten_events_.insert(unwritten_events_.end(), new_events.begin(), new_events.end());
  keep_latest(unwritten_events_);
  for (const auto& [node, text] : new_logs) {
    if (!text.empty()) keep_tail(unwritten_logs_[node] += text, boot_log_limit);
  }
  Result<> logged = write_logs(status);
  status.written = published_.written;
  const Duration age = std::chrono::abs(now() - published_.written);
  const bool is_due =
      status == published_ ? age >= status_period : age >= routine_ || essence_of(status) != essence_of(published_);
  if (is_due || next_events_.passed()) {
    if (const auto written = write_events(); !written) logged = written;
  }
  if (!is_due) return logged;
  status.written = now();
  NEAP_TRY(store_.put(store_key::status, encode(status)));
  published_ = std::move(status);
  return logged;
}

}  // namespace neap::controller
