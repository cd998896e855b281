#include "controller/ledger_files.h"

#include "base/digest.h"
#include "protocol/members.h"

namespace neap::fleet {
NEAP_MEMBERS(Binding, node, instance, since, config, address, key, joined, released, machine, group, role, grace,
             leaves, kept_until)
NEAP_MEMBERS(Setback, node, cause, at, config, failed_boots)
NEAP_MEMBERS(Outage, group, cause, at, attempt, failed_boots, closures)
NEAP_MEMBERS(PendingLaunch, group, count, token, least, machine)
NEAP_MEMBERS(Requeue, job, restarts, since, pending_since, spared)
}  // namespace neap::fleet

namespace neap {
NEAP_DOCUMENT(fleet::Binding, 1)
NEAP_DOCUMENT(fleet::Setback, 1)
NEAP_DOCUMENT(fleet::Outage, 1)
NEAP_DOCUMENT(fleet::PendingLaunch, 1)
NEAP_DOCUMENT(fleet::Requeue, 1)
NEAP_DOCUMENT(Verdict, 1)
}  // namespace neap

namespace neap::controller {
namespace {

// Without ".json".
Path name_of(const fleet::Binding& binding) { return Path("bindings") / binding.node.text(); }
Path name_of(const fleet::Setback& setback) { return Path("setbacks") / setback.node.text(); }
Path name_of(const fleet::Outage& outage) { return Path("outages") / short_digest(outage.group.text()); }
Path name_of(const fleet::PendingLaunch& launch) { return Path("launches") / short_digest(launch.group.text()); }
Path name_of(const fleet::Requeue& requeue) { return Path("requeues") / short_digest(requeue.job.text()); }
Path name_of(const Layout& /*layout*/) { return "layout"; }
Path name_of(const Verdict& /*verdict*/) { return "verdict"; }

struct Disk {
  Path file_of(const auto& record) const { return (directory / name_of(record)).native() + ".json"; }
  Result<> save(const auto& record) const {
    return write_atomically(file_of(record), encode(record), {.mode = 0600, .durable = true});
  }
  Result<> drop(const auto& record) const { return remove_tree(file_of(record)); }

  template <class Key, class Record>
  Result<> load(std::map<Key, Record>& records, Key Record::* key) const {
    const Path folder = file_of(Record{}).parent_path();
    NEAP_TRY(make_directory(folder, 0700));
    for (const auto& name : NEAP_TRY(list_directory(folder))) {
      if (name.starts_with('.')) continue;
      if (auto record = NEAP_TRY(read_document<Record>(folder / name))) records[(*record).*key] = *record;
    }
    return {};
  }

  template <class Record>
  Result<> load(Record& record) const {
    record = NEAP_TRY(read_document<Record>(file_of(record))).value_or(Record{});
    return {};
  }

  Path directory;
};

}  // namespace

Result<LedgerFiles> LedgerFiles::open(const Path& directory) {
  LedgerFiles files;
  files.directory_ = directory;
  const Disk disk{directory};
  fleet::Ledger& ledger = files.ledger_;
  NEAP_TRY(disk.load(ledger.bindings, &fleet::Binding::node));
  NEAP_TRY(disk.load(ledger.setbacks, &fleet::Setback::node));
  NEAP_TRY(disk.load(ledger.outages, &fleet::Outage::group));
  NEAP_TRY(disk.load(ledger.launches, &fleet::PendingLaunch::group));
  NEAP_TRY(disk.load(ledger.requeues, &fleet::Requeue::job));
  NEAP_TRY(disk.load(ledger.layout));
  NEAP_TRY(disk.load(ledger.verdict));
  return files;
}

Result<> LedgerFiles::write(const fleet::Records& records) {
  const Disk disk{directory_};
  return fleet::apply(records, ledger_, disk);
}

}  // namespace neap::controller
