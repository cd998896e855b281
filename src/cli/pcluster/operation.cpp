#include "cli/pcluster/operation.h"

#include "base/json.h"
#include "deploy/lease.h"

namespace neap::cli::pcluster {

NEAP_ENUMERATORS(Deed, creation, update, deletion)
NEAP_MEMBERS(Cause, code, reason)
NEAP_MEMBERS(Milestone, at, kind, name, status, reason)
NEAP_MEMBERS(GivenFile, key, spec, tags)
NEAP_MEMBERS(Operation, deed, started, worker, process, expires, has_converged, has_ended, failures, is_rolled_back,
             revision, arn, created, file, history)

}  // namespace neap::cli::pcluster

namespace neap {
NEAP_DOCUMENT(cli::pcluster::Operation, 1)
}  // namespace neap

namespace neap::cli::pcluster {
namespace {

constexpr auto operation_key = "operation.json";
constexpr Duration worker_term = 60s;
constexpr std::ptrdiff_t most_milestones = 1000;

// A damaged record is as good as none: the cluster's own state still tells.
Result<Recollection> recollect(const std::optional<provider::Object>& stored) {
  const auto operation = decode<Operation>(stored ? stored->content : "");
  if (!operation && operation.error().code == "newer_format") return Failure(operation.error());
  if (!operation) return Recollection{};
  return Recollection{*operation, !operation->has_ended && deploy::is_in_force({.process = operation->process,
                                                                                .expires = operation->expires})};
}

}  // namespace

std::string_view name_of(Deed deed) {
  switch (deed) {
    case Deed::creation: return "CREATE";
    case Deed::update: return "UPDATE";
    case Deed::deletion: return "DELETE";
  }
  std::unreachable();
}

Result<Recollection> last_operation(provider::ObjectStore& store) {
  Recollection last = NEAP_TRY(recollect(NEAP_TRY(store.get(operation_key))));
  if (!last.operation || last.operation->has_ended || last.is_running) return last;
  // Its worker may have finished and gone between the reading and the look at its process.
  return recollect(NEAP_TRY(store.get(operation_key)));
}

Result<std::unique_ptr<Recorder>> Recorder::start(
    provider::ObjectStore& store, const std::function<Result<Operation>(const Recollection&)>& compose) {
  while (true) {
    const auto stored = NEAP_TRY(store.get(operation_key));
    Operation operation = NEAP_TRY(compose(NEAP_TRY(recollect(stored))));
    const LeaseRecord self = deploy::own_record({}, worker_term);
    operation.worker = self.holder;
    operation.process = self.process;
    operation.expires = self.expires;
    if (std::ssize(operation.history) > most_milestones)
      operation.history.erase(operation.history.begin(), operation.history.end() - most_milestones);
    const auto version =
        NEAP_TRY(store.put_if(operation_key, encode(operation), stored ? stored->version : provider::ObjectVersion()));
    if (version) return std::make_unique<Recorder>(store, std::move(operation), *version);
  }
}

Recorder::Recorder(provider::ObjectStore& store, Operation operation, provider::ObjectVersion version)
    : store_(store),
      operation_(std::move(operation)),
      version_(std::move(version)),
      heart_([this](const std::stop_token& stop) { beat_until(stop); }) {}

void Recorder::note(Milestone milestone) {
  const std::scoped_lock lock(mutex_);
  operation_.history.push_back(std::move(milestone));
  has_news_ = true;
}

bool Recorder::amend(const std::function<void(Operation&)>& change) {
  const std::scoped_lock lock(mutex_);
  change(operation_);
  if (version_.empty()) return false;
  operation_.expires = now() + worker_term;
  const auto written = store_.put_if(operation_key, encode(operation_), version_);
  has_news_ = !written;  // so the next beat tries again
  if (written) version_ = written->value_or(provider::ObjectVersion());
  return !version_.empty();
}

void Recorder::fall_silent() { heart_ = {}; }

Operation Recorder::operation() const {
  const std::scoped_lock lock(mutex_);
  return operation_;
}

void Recorder::beat_until(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (!ended_.wait_for(lock, stop, 1s, [&] { return stop.stop_requested(); })) {
    if (!has_news_ && operation_.expires - now() > worker_term * 3 / 4) continue;
    lock.unlock();
    if (!amend([](Operation&) {})) return;
    lock.lock();
  }
}

}  // namespace neap::cli::pcluster
