#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <thread>

#include "protocol/store_documents.h"
#include "provider/object_store.h"

namespace neap::deploy {

// The right to change a cluster. It renews itself until it is destroyed.
class Lease {
 public:
  // Takes over one that has expired, or whose holder ran on this machine and has ended.
  static Result<std::unique_ptr<Lease>> take(provider::ObjectStore& store, ClusterState purpose, Duration term = 60s);

  Lease(provider::ObjectStore& store, LeaseRecord record, provider::ObjectVersion version, Duration term);
  ~Lease();

  // Fails once it has passed to someone else, or might have.
  Result<> check() const;

 private:
  void renew_until(const std::stop_token& stop);

  provider::ObjectStore& store_;
  const Duration term_;
  LeaseRecord record_;
  provider::ObjectVersion version_;
  mutable std::mutex mutex_;
  std::condition_variable_any ended_;
  Deadline valid_;
  std::jthread renewer_;
};

// The latest, whether or not anyone still holds it.
Result<std::optional<LeaseRecord>> last_lease(provider::ObjectStore& store);
// One that names this process.
LeaseRecord own_record(ClusterState purpose, Duration term);
bool is_in_force(const LeaseRecord& lease);

}  // namespace neap::deploy
