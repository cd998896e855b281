#pragma once

#include "protocol/store_documents.h"
#include "provider/object_store.h"

namespace neap::controller {

// Writes the controller's reports to the store, and no more often than they change.
class Publisher {
 public:
  explicit Publisher(provider::ObjectStore& store) : store_(store) {}

  // Logs go first, so whoever reads of a failure finds its log. What cannot be written is kept for the next call.
  Result<> publish(Status status, const std::map<NodeName, std::string>& new_logs);

 private:
  Result<> append_log(const NodeName& node, const std::string& text);

  provider::ObjectStore& store_;
  std::map<NodeName, std::string> unwritten_logs_;
  Status published_;
};

}  // namespace neap::controller
