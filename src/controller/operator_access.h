#pragma once

#include <set>

#include "protocol/store_documents.h"
#include "provider/object_store.h"

namespace neap::controller {

// Lets operators in by SSH. Whoever can write a key to the store could as well replace the head's program there.
class OperatorAccess {
 public:
  OperatorAccess(provider::ObjectStore& store, std::string user) : store_(store), user_(std::move(user)) {}

  // Admits the keys that are new in the store. It looks only now and then.
  Result<> refresh();
  void describe(Status& status) const;

 private:
  provider::ObjectStore& store_;
  const std::string user_;
  Deadline next_look_{0s};
  std::set<std::string> admitted_;
  std::vector<std::string> host_keys_;
};

}  // namespace neap::controller
