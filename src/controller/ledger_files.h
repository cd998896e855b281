#pragma once

#include "fleet/ledger.h"

namespace neap::controller {

// The ledger on disk, one file for each record, so that a change costs the same in a cluster of any size.
// Memory changes only after the disk has.
class LedgerFiles {
 public:
  static Result<LedgerFiles> open(const Path& directory);

  const fleet::Ledger& ledger() const { return ledger_; }
  Result<> write(const fleet::Records& records);
  // The two halves of `write`, for one writer at a time. The first takes nearly all the time, and changes nothing that
  // a reader or a restart would see.
  Result<> stage(const fleet::Records& records) const;
  Result<> commit(const fleet::Records& records);

 private:
  Path directory_;
  fleet::Ledger ledger_;
};

}  // namespace neap::controller
