#pragma once

#include <span>

#include "protocol/store_documents.h"
#include "provider/object_store.h"

namespace neap::controller {

// Writes the controller's reports to the store, and no more often than they change.
class Publisher {
 public:
  // What nobody is waiting for is written at most once in `routine`.
  Publisher(provider::ObjectStore& store, Duration routine) : store_(store), routine_(routine) {}

  // Logs and events go first, so whoever reads of a failure finds them. What cannot be written is kept for the next
  // call.
  Result<> publish(Status status, const std::map<NodeName, std::string>& new_logs, std::span<const Event> new_events);

 private:
  Result<> append_log(const NodeName& node, const std::string& text);

  Result<> write_logs(const Status& status);
  Result<> write_events();

  provider::ObjectStore& store_;
  const Duration routine_;
  Deadline next_unfinished_logs_{0s};
  std::map<NodeName, std::string> unwritten_logs_;
  std::vector<Event> unwritten_events_;
  std::optional<EventLog> events_;  // as the store has them
  Deadline next_events_{0s};
  Status published_;
};

}  // namespace neap::controller
