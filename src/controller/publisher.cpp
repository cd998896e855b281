#include "controller/publisher.h"

#include <set>

#include "base/text.h"

namespace neap::controller {
namespace {

// The loop has nodes to look after.
constexpr Duration time_for_logs = 2s;

// What an operator may be waiting for, without what changes with every job and every boot step.
Status essence_of(Status status) {
  status.written = {};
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

Result<> Publisher::publish(Status status, const std::map<NodeName, std::string>& new_logs) {
  for (const auto& [node, text] : new_logs) {
    if (!text.empty()) keep_tail(unwritten_logs_[node] += text, boot_log_limit);
  }
  Result<> logged = write_logs(status);
  status.written = published_.written;
  const Duration age = std::chrono::abs(now() - published_.written);
  if (age < (status == published_ ? status_period : routine_) && essence_of(status) == essence_of(published_))
    return logged;
  status.written = now();
  NEAP_TRY(store_.put(store_key::status, encode(status)));
  published_ = std::move(status);
  return logged;
}

}  // namespace neap::controller
