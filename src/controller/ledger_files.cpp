#include "controller/ledger_files.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/digest.h"
#include "base/parallel.h"
#include "protocol/members.h"

namespace neap::fleet {
NEAP_MEMBERS(Binding, node, instance, since, config, address, key, joined, released, machine, group, role, grace,
             leaves, kept_until, fell_back, hour)
NEAP_MEMBERS(Setback, node, cause, at, config, failed_boots)
NEAP_MEMBERS(Outage, group, cause, at, attempt, failed_boots, closures)
NEAP_MEMBERS(PendingLaunch, group, count, token, least, machine, falls_back, hour, since)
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
Path name_of(const Spend& /*spend*/) { return "spend"; }
Path name_of(const Verdict& /*verdict*/) { return "verdict"; }

constexpr auto staging = "staged";

Path staged_file(const Path& directory, std::size_t number) { return directory / staging / std::to_string(number); }

Result<> sync_path(const Path& path) {
  const Fd file = NEAP_TRY(open_file(path, O_RDONLY));
  return checked(fsync(file.get()), fmt::format("write {}", path));
}

struct Stager {
  Result<> save(const auto& record) {
    const Path path = staged_file(directory, count++);
    const Fd file = NEAP_TRY(open_file(path, O_WRONLY | O_CREAT | O_TRUNC, 0600));
    return write_all(file.get(), encode(record), path.native());
  }
  Result<> drop(const auto& /*record*/) const { return {}; }

  Path directory;
  std::size_t count = 0;
};

struct Disk {
  Path file_of(const auto& record) const { return (directory / name_of(record)).native() + ".json"; }
  Result<> save(const auto& record) {
    const Path file = file_of(record);
    if (file.parent_path() != unsynced) NEAP_TRY(sync_folder());
    unsynced = file.parent_path();
    return rename_path(staged_file(directory, saved++), file);
  }
  Result<> drop(const auto& record) {
    NEAP_TRY(sync_folder());
    return remove_tree(file_of(record));
  }
  // Records of one kind become durable together, and before any of the next.
  Result<> sync_folder() { return unsynced.empty() ? Result<>{} : sync_path(std::exchange(unsynced, {})); }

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
  std::size_t saved = 0;
  Path unsynced;
};

}  // namespace

Result<LedgerFiles> LedgerFiles::open(const Path& directory) {
  LedgerFiles files;
  files.directory_ = directory;
  const Disk disk{directory};
  NEAP_TRY(remove_tree(directory / staging));
  NEAP_TRY(make_directory(directory / staging, 0700));
  fleet::Ledger& ledger = files.ledger_;
  NEAP_TRY(disk.load(ledger.bindings, &fleet::Binding::node));
  NEAP_TRY(disk.load(ledger.setbacks, &fleet::Setback::node));
  NEAP_TRY(disk.load(ledger.outages, &fleet::Outage::group));
  NEAP_TRY(disk.load(ledger.launches, &fleet::PendingLaunch::group));
  NEAP_TRY(disk.load(ledger.requeues, &fleet::Requeue::job));
  NEAP_TRY(disk.load(ledger.layout));
  NEAP_TRY(disk.load(ledger.verdict));
  ledger.spend = NEAP_TRY(read_document<Spend>(disk.file_of(Spend{})));
  return files;
}

Result<> LedgerFiles::write(const fleet::Records& records) {
  NEAP_TRY(stage(records));
  return commit(records);
}

Result<> LedgerFiles::stage(const fleet::Records& records) const {
  Stager stager{directory_};
  fleet::Ledger unread;
  auto staged = fleet::apply(records, unread, stager);
  const auto sync_one = [&](std::size_t number) { return sync_path(staged_file(directory_, number)); };
  // A disk takes little longer over many syncs at once than over one.
  if (staged) staged = stager.count == 1 ? sync_one(0) : for_each_in_parallel(stager.count, sync_one);
  // They may be what has filled the disk.
  for (std::size_t number = 0; !staged && number < stager.count; ++number)
    std::ignore = remove_tree(staged_file(directory_, number));
  return staged;
}

Result<> LedgerFiles::commit(const fleet::Records& records) {
  Disk disk{directory_};
  const auto applied = fleet::apply(records, ledger_, disk);
  const auto synced = disk.sync_folder();
  return applied ? synced : applied;
}

}  // namespace neap::controller
