#include "controller/publisher.h"

#include "base/text.h"

namespace neap::controller {

Result<> Publisher::append_log(const NodeName& node, const std::string& text) {
  const std::string key = store_key::boot_log(node);
  std::string log = NEAP_TRY(store_.get(key)).value_or(provider::Object{}).content + text;
  keep_tail(log, boot_log_limit);
  return store_.put(key, log);
}

Result<> Publisher::publish(Status status, const std::map<NodeName, std::string>& new_logs) {
  for (const auto& [node, text] : new_logs) {
    if (!text.empty()) keep_tail(unwritten_logs_[node] += text, boot_log_limit);
  }
  Result<> logged;
  std::erase_if(unwritten_logs_, [&](const auto& log) {
    if (logged) logged = append_log(log.first, log.second);
    return logged.has_value();
  });
  status.written = published_.written;
  if (status == published_ && std::chrono::abs(now() - published_.written) < status_period) return logged;
  status.written = now();
  NEAP_TRY(store_.put(store_key::status, encode(status)));
  published_ = std::move(status);
  return logged;
}

}  // namespace neap::controller
