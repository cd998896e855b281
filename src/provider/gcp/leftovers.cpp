#include "provider/gcp/leftovers.h"

#include <algorithm>

#include "base/parallel.h"
#include "provider/gcp/inventory.h"
#include "provider/gcp/marks.h"
#include "provider/gcp/removal.h"

namespace neap::provider::gcp {
namespace {

Result<Value> read_metadata(const Site& site) {
  return NEAP_TRY(site.api->get("projects/" + site.project))["commonInstanceMetadata"];
}

// Google takes only the whole list. The fingerprint makes it refuse if anyone has changed that since it was read.
Result<> remove_keys(const Site& site, const std::set<std::string>& keys) {
  const auto attempt = [&]() -> Result<> {
    const Value metadata = NEAP_TRY(read_metadata(site));
    Value::List items = metadata["items"].items();
    if (std::erase_if(items, [&](const Value& item) { return keys.contains(item["key"].text()); }) == 0) return {};
    NEAP_TRY(site.api->change({.method = "POST",
                               .path = site.link("setCommonInstanceMetadata"),
                               .body = object({{"fingerprint", metadata["fingerprint"]}, {"items", items}})}));
    return {};
  };
  return persist(attempt, [](const Error& error) { return error.code == "stale"; });
}

}  // namespace

Result<Project> ProjectLeftovers::look() {
  survey_ = NEAP_TRY(survey_project(site_, ""));
  Project project{.items = survey_.items};
  const Value metadata = NEAP_TRY(read_metadata(site_));
  for (const Value& item : metadata["items"].items()) project.metadata_keys.push_back(item["key"].text());
  return project;
}

Result<std::vector<Remains>> ProjectLeftovers::find_all() {
  const Project project = NEAP_TRY(look());
  std::set<ClusterName> names;
  for (const Item& item : project.items) {
    if (const auto stamp = stamp_on(item.body)) names.insert(stamp->cluster);
  }
  std::vector<Remains> all;
  for (const auto& name : names) add_if_headless(name, found_in(survey_, name), all);
  std::ranges::move(all_remains(project), std::back_inserter(all));
  return all;
}

Result<Remains> ProjectLeftovers::find(const std::string& deployment) {
  std::vector<Found> found = NEAP_TRY(remains_of(deployment, NEAP_TRY(look())));
  doomed_.clear();
  for (const Found& each : found) doomed_.insert(each.id);
  return Remains{deployment, maker::toolkit, std::move(found)};
}

Result<> ProjectLeftovers::remove(std::span<const Found> found) {
  std::set<std::string> keys;
  for (const Found& each : found) {
    if (each.key.kind == metadata_kind) keys.insert(each.id);
  }
  if (!keys.empty()) NEAP_TRY(remove_keys(site_, keys));
  return for_each_in_parallel(found.size(), [&](std::size_t i) {
    return found[i].key.kind == metadata_kind ? Result<>{} : remove_found(site_, found[i], survey_, doomed_);
  });
}

}  // namespace neap::provider::gcp
