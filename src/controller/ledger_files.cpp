#include "controller/ledger_files.h"

#include "base/digest.h"
#include "protocol/members.h"

namespace neap::fleet {

NEAP_ENUMERATORS(Recovery, holding, clearing, over)
NEAP_MEMBERS(Binding, node, instance, since, config, address, key, joined, released)
NEAP_MEMBERS(Setback, node, cause, at, config, failed_boots, recovery)
NEAP_MEMBERS(PendingLaunch, group, count, token)

}  // namespace neap::fleet

namespace neap {

NEAP_DOCUMENT(fleet::Binding, 1)
NEAP_DOCUMENT(fleet::Setback, 1)
NEAP_DOCUMENT(fleet::PendingLaunch, 1)

}  // namespace neap

namespace neap::controller {
namespace {

constexpr auto bindings = "bindings";
constexpr auto setbacks = "setbacks";
constexpr auto launches = "launches";

Path file_of(const NodeName& node) { return node.text() + ".json"; }
Path file_of(const GroupName& group) { return short_digest(group.text()) + ".json"; }

template <class Key, class Record>
Result<> load(const Path& folder, std::map<Key, Record>& records, Key Record::* key) {
  NEAP_TRY(make_directory(folder, 0700));
  for (const auto& name : NEAP_TRY(list_directory(folder))) {
    if (name.starts_with('.')) continue;
    if (auto record = NEAP_TRY(read_document<Record>(folder / name))) records[(*record).*key] = *record;
  }
  return {};
}

template <class Key, class Record>
Result<> put(const Path& folder, std::map<Key, Record>& records, const Key& key, const Record& record) {
  NEAP_TRY(write_atomically(folder / file_of(key), encode(record), {.mode = 0600, .durable = true}));
  records[key] = record;
  return {};
}

template <class Key, class Record>
Result<> drop(const Path& folder, std::map<Key, Record>& records, const Key& key) {
  NEAP_TRY(remove_tree(folder / file_of(key)));
  records.erase(key);
  return {};
}

}  // namespace

Result<LedgerFiles> LedgerFiles::open(const Path& directory) {
  LedgerFiles files;
  files.directory_ = directory;
  NEAP_TRY(load(directory / bindings, files.ledger_.bindings, &fleet::Binding::node));
  NEAP_TRY(load(directory / setbacks, files.ledger_.setbacks, &fleet::Setback::node));
  NEAP_TRY(load(directory / launches, files.ledger_.launches, &fleet::PendingLaunch::group));
  return files;
}

Result<> LedgerFiles::save(const fleet::Binding& binding) {
  return put(directory_ / bindings, ledger_.bindings, binding.node, binding);
}

Result<> LedgerFiles::save(const fleet::Setback& setback) {
  return put(directory_ / setbacks, ledger_.setbacks, setback.node, setback);
}

Result<> LedgerFiles::save(const fleet::PendingLaunch& launch) {
  return put(directory_ / launches, ledger_.launches, launch.group, launch);
}

Result<> LedgerFiles::drop_binding(const NodeName& node) { return drop(directory_ / bindings, ledger_.bindings, node); }

Result<> LedgerFiles::drop_setback(const NodeName& node) { return drop(directory_ / setbacks, ledger_.setbacks, node); }

Result<> LedgerFiles::drop_launch(const GroupName& group) {
  return drop(directory_ / launches, ledger_.launches, group);
}

}  // namespace neap::controller
