#include "deploy/lease.h"

#include <unistd.h>

#include <array>

#include "base/process.h"
#include "base/text.h"

namespace neap::deploy {
namespace {

// Within one boot and one PID namespace, a process id and a start time name one process for ever.
std::string process_space() {
  std::error_code unknown;
  return fmt::format("{}/{}", trim(read_file("/proc/sys/kernel/random/boot_id").value_or("")),
                     read_symlink(Path("/proc/self/ns/pid"), unknown));
}

// Empty if it has ended.
std::string start_time_of(std::string_view process) {
  const std::string stat = read_file(fmt::format("/proc/{}/stat", process)).value_or("");
  const auto fields = words_of(std::string_view(stat).substr(stat.rfind(')') + 1));
  return fields.size() < 20 || fields[0] == "Z" ? "" : std::string(fields[19]);
}

std::optional<LeaseRecord> record_in(const std::optional<provider::Object>& stored) {
  const auto lease = decode<LeaseRecord>(stored.value_or(provider::Object{}).content);
  return lease ? std::optional(*lease) : std::nullopt;
}

}  // namespace

LeaseRecord own_record(ClusterState purpose, Duration term) {
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  const std::string process = std::to_string(getpid());
  return {.holder =
              fmt::format("{}@{} (process {})", environment_variable("USER").value_or("someone"), host.data(), process),
          .process = fmt::format("{} {} {}", process_space(), process, start_time_of(process)),
          .expires = now() + term,
          .purpose = purpose};
}

bool is_in_force(const LeaseRecord& lease) {
  if (lease.expires <= now()) return false;
  const auto parts = words_of(lease.process);
  return parts.size() != 3 || parts[0] != process_space() || parts[2] == start_time_of(parts[1]);
}

Result<std::optional<LeaseRecord>> last_lease(provider::ObjectStore& store) {
  return record_in(NEAP_TRY(store.get(store_key::lease)));
}

Result<std::unique_ptr<Lease>> Lease::take(provider::ObjectStore& store, ClusterState purpose, Duration term) {
  const auto busy = [&](std::string_view holder) {
    return fail(
        "busy", fmt::format("{} is changing this cluster", holder),
        fmt::format("wait until that ends; the lease of a neap that died lapses within {}", format_duration(term)));
  };
  const auto stored = NEAP_TRY(store.get(store_key::lease));
  if (const auto other = record_in(stored); other && is_in_force(*other)) return busy(other->holder);
  const LeaseRecord record = own_record(purpose, term);
  const auto version =
      NEAP_TRY(store.put_if(store_key::lease, encode(record), stored ? stored->version : provider::ObjectVersion()));
  if (!version) return busy("another neap");
  return std::make_unique<Lease>(store, record, *version, term);
}

Lease::Lease(provider::ObjectStore& store, LeaseRecord record, provider::ObjectVersion version, Duration term)
    : store_(store),
      term_(term),
      record_(std::move(record)),
      version_(std::move(version)),
      valid_(term),
      renewer_([this](const std::stop_token& stop) { renew_until(stop); }) {}

Lease::~Lease() {
  renewer_.request_stop();
  renewer_.join();
  record_.expires = Time();
  std::ignore = store_.put_if(store_key::lease, encode(record_), version_);  // else it lapses
}

void Lease::renew_until(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (!ended_.wait_for(lock, stop, term_ / 4, [&] { return stop.stop_requested(); })) {
    const Deadline renewed(term_);
    record_.expires = now() + term_;
    lock.unlock();
    const auto version = store_.put_if(store_key::lease, encode(record_), version_);
    lock.lock();
    if (!version) continue;  // there is time for another try
    valid_ = *version ? renewed : Deadline(0s);
    if (!*version) return;
    version_ = **version;
  }
}

Result<> Lease::check() const {
  const std::scoped_lock lock(mutex_);
  if (!valid_.passed()) return {};
  return fail("lease_lost", "this run no longer holds the cluster's lease, so it has stopped", "run the command again");
}

}  // namespace neap::deploy
