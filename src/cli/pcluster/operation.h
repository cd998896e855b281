#pragma once

// The record of a creation, update or deletion that goes on after its command has returned. It lies in the cluster's
// store, so any machine can tell how far it is.

#include <condition_variable>
#include <mutex>
#include <thread>

#include "protocol/store_documents.h"
#include "provider/object_store.h"

namespace neap::cli::pcluster {

enum class Deed { creation, update, deletion };
// "CREATE".
std::string_view name_of(Deed deed);

struct Cause {
  std::string code;  // ParallelCluster's failureCode
  std::string reason;
  bool operator==(const Cause&) const = default;
};

struct Milestone {
  Time at;
  std::string kind;  // of a resource; empty for the cluster itself
  std::string name;
  std::string status;  // "CREATE_IN_PROGRESS"
  std::string reason;
  bool operator==(const Milestone&) const = default;
};

// The file that a cluster was last given through pcluster.
struct GivenFile {
  std::string key;   // in the store
  std::string spec;  // the digest of what it meant
  Tags tags;
  bool operator==(const GivenFile&) const = default;
};

struct Operation {
  Deed deed = Deed::creation;
  Time started;
  std::string worker;  // these three as in a lease
  std::string process;
  Time expires;
  bool has_converged = false;  // the resources and the store are as they should be; nodes may be booting
  bool has_ended = false;
  std::vector<Cause> failures;
  bool is_rolled_back = false;
  int revision = 0;  // of the store's Desired, when it last looked

  // Handed on from one operation to the next.
  std::string arn;
  Time created;
  GivenFile file;
  std::vector<Milestone> history;
};

struct Recollection {
  std::optional<Operation> operation;
  bool is_running = false;  // its worker lives
};

Result<Recollection> last_operation(provider::ObjectStore& store);

// Keeps the record of this process's operation up to date, until another operation takes its place.
class Recorder {
 public:
  // `compose` gets the record that is there, and may refuse to replace it.
  static Result<std::unique_ptr<Recorder>> start(provider::ObjectStore& store,
                                                 const std::function<Result<Operation>(const Recollection&)>& compose);
  Recorder(provider::ObjectStore& store, Operation operation, provider::ObjectVersion version);

  // From any thread. It is written within a second.
  void note(Milestone milestone);
  // Writes at once. False if the record is no longer this one's.
  bool amend(const std::function<void(Operation&)>& change);
  // No more writes in the background, as the store is about to go.
  void fall_silent();
  Operation operation() const;

 private:
  void beat_until(const std::stop_token& stop);

  provider::ObjectStore& store_;
  mutable std::mutex mutex_;
  Operation operation_;
  provider::ObjectVersion version_;  // empty once it has been replaced
  bool has_news_ = false;
  std::condition_variable_any ended_;
  std::jthread heart_;
};

}  // namespace neap::cli::pcluster
