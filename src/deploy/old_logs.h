#pragma once

#include "protocol/store_documents.h"
#include "provider/object_store.h"

namespace neap::deploy {

// Removes the boot logs of nodes that `spec` lacks and that have no instance. Only an update makes such names, so with
// this at the start of each, a log outlasts its node by one update.
Result<> remove_old_logs(provider::ObjectStore& store, const Spec& spec, const Status& status);

}  // namespace neap::deploy
