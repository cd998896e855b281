#pragma once

#include "fleet/world.h"

namespace neap::controller {

// The ledger on disk, one file for each record, so that a change costs the same in a cluster of any size.
// Memory changes only after the disk has.
class LedgerFiles {
 public:
  static Result<LedgerFiles> open(const Path& directory);

  const fleet::Ledger& ledger() const { return ledger_; }

  Result<> save(const fleet::Binding& binding);
  Result<> save(const fleet::Setback& setback);
  Result<> save(const fleet::PendingLaunch& launch);
  Result<> drop_binding(const NodeName& node);
  Result<> drop_setback(const NodeName& node);
  Result<> drop_launch(const GroupName& group);

 private:
  Path directory_;
  fleet::Ledger ledger_;
};

}  // namespace neap::controller
