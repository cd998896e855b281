#pragma once

#include "protocol/store_documents.h"
#include "provider/object_store.h"

namespace neap::controller {

// Writes the controller's reports to the store, and no more often than they change.
class Publisher {
 public:
  // What nobody is waiting for is written at most once in `routine`.
  Publisher(provider::ObjectStore& store, Duration routine) : store_(store), routine_(routine) {}

  // Logs go first, so whoever reads of a failure finds its log. What cannot be written is kept for the next call.
  Result<> publish(Status status, const std::map<NodeName, std::string>& new_logs);

 private:
  Result<> append_log(const NodeName& node, const std::string& text);

  Result<> write_logs(const Status& status);

  provider::ObjectStore& store_;
  const Duration routine_;
  Deadline next_unfinished_logs_{0s};
  std::map<NodeName, std::string> unwritten_logs_;
  Status published_;
};

}  // namespace neap::controller
