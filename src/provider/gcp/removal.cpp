#include "provider/gcp/removal.h"

#include <algorithm>

#include "base/text.h"
#include "provider/gcp/bucket_store.h"
#include "provider/gcp/connection.h"
#include "provider/gcp/making.h"
#include "provider/gcp/policies.h"

namespace neap::provider::gcp {
namespace {

Failure held(const Found& found, std::string_view holder) {
  return fail("held",
              fmt::format("the {} {} is used by {}, which is no part of the cluster", found.key.kind,
                          last_part(found.id), holder),
              "remove that, or move it elsewhere; then run the command again");
}

Result<> remove_link(const Site& site, const std::string& link) {
  return or_missing(site.api->change({.method = "DELETE", .path = link}));
}

Result<> drop_from_project(const Site& site, const std::function<bool(const std::string&)>& is_unwanted) {
  return edit_policy(*site.api, Service::resource_manager, "projects/" + site.project,
                     [&](const Value& policy) { return without_members(policy, is_unwanted); });
}

// Its bindings go first: afterwards they would be left under another name.
Result<> remove_account(const Site& site, const Found& found) {
  const std::string email = last_part(found.id);
  for (const Value& vm :
       NEAP_TRY(site.api->list_everywhere(site.project, "instances", {{"filter", cluster_filter(site.cluster)}}))) {
    if (vm["serviceAccounts"].first()["email"].text() == email) return held_by_nodes(email, vm["name"].text());
  }
  // If this run ends here, the next `up` must see that the account is not whole.
  const Stamp bare{site.cluster, found.key.name, {found.marks.incarnation, found.marks.deletion}};
  NEAP_TRY(
      or_missing(patch_account(*site.api, found.id, object({{"description", description_of(bare)}}), "description")));
  NEAP_TRY(drop_from_project(site, [&](const std::string& member) { return member == "serviceAccount:" + email; }));
  return or_missing(site.api->call({.method = "DELETE", .path = found.id, .service = Service::iam}));
}

Result<> remove_file_system(const Site& site, const Found& found) {
  Call call{.method = "DELETE", .path = found.id, .service = service_of(found.key.kind)};
  if (call.service == Service::file) call.query["force"] = "true";  // with its snapshots
  return or_missing(await(
      "the " + found.key.kind + " to be deleted", 90min,
      [&]() -> Result<bool> {
        const Value instance = NEAP_TRY(site.api->get(call.path, call.service));
        if (instance["deletionProtectionEnabled"].is_true()) {
          return fail(
              "protected", fmt::format("{} is protected from deletion", found.id),
              fmt::format("lift that with gcloud filestore instances update {} --no-deletion-protection", found.id));
        }
        if (instance["state"].text().ends_with("ING")) return false;
        NEAP_TRY(site.api->change(call));
        return true;
      },
      3s));
}

Result<> check_no_other_storage(const Found& found, const std::string& network, const Survey& survey,
                                const std::set<std::string>& doomed) {
  for (const Item& item : survey.items) {
    const bool is_storage = item.kind == kind::filestore || item.kind == kind::lustre;
    if (is_storage && network_of_storage(item) == network && !doomed.contains(item.link)) return held(found, item.link);
  }
  return {};
}

// Filestore leaves its peering behind, and Google lets go of a connection only days after its last user.
Result<> remove_network(const Site& site, const Found& found) {
  const auto network = site.api->get(found.id);
  if (!network) return or_missing(network);
  for (const Value& peering : (*network)["peerings"].items()) {
    const std::string& name = peering["name"].text();
    if (!name.starts_with("filestore-peer-") && name != connection_name) return held(found, "the peering " + name);
    NEAP_TRY(or_missing(
        site.api->change({.method = "POST", .path = found.id + "/removePeering", .body = object({{"name", name}})})));
  }
  return remove_link(site, found.id);
}

Result<> remove_peering(const Site& site, const Found& found, const std::set<std::string>& doomed) {
  const auto range = site.api->get(found.id);
  if (!range) return or_missing(range);
  const std::string network = link_of((*range)["network"].text());
  const Connection connection(site, network);
  auto present = connection.ranges();
  if (failed_with(present, {"api_disabled"})) present = std::vector<std::string>();
  std::vector<std::string> others = NEAP_TRY(present);
  std::erase(others, last_part(found.id));
  const auto changed = connection.change(*present, others);
  if (failed_with(changed, {"refused"}) && doomed.contains(network)) {
    NEAP_TRY(site.api->change(
        {.method = "POST", .path = network + "/removePeering", .body = object({{"name", connection_name}})}));
  } else {
    NEAP_TRY(or_missing(changed));
  }
  return remove_link(site, found.id);
}

Result<> remove_by_kind(const Site& site, const Found& found, const Survey& survey,
                        const std::set<std::string>& doomed) {
  const std::string& kind = found.key.kind;
  if (service_of(kind) == Service::storage) return delete_bucket(site, last_part(found.id));
  if (kind == kind::secret)
    return or_missing(site.api->call({.method = "DELETE", .path = found.id, .service = Service::secret_manager}));
  if (kind == kind::account) return remove_account(site, found);
  if (kind == kind::stale_bindings)
    return drop_from_project(site, [&](const std::string& member) { return is_deleted_account(member, found.id); });
  if (kind == kind::filestore || kind == kind::lustre) return remove_file_system(site, found);
  if (kind == kind::peering) return remove_peering(site, found, doomed);
  if (kind == kind::instance || kind == kind::nfs_server)
    return remove_link(site, instance_link(site.project, InstanceId(found.id)));
  if (kind != kind::network) return remove_link(site, found.id);
  NEAP_TRY(check_no_other_storage(found, found.id, survey, doomed));
  return remove_network(site, found);
}

}  // namespace

Result<> remove_found(const Site& site, const Found& found, const Survey& survey, const std::set<std::string>& doomed) {
  auto removed = remove_by_kind(site, found, survey, doomed);
  if (!failed_with(removed, {"in_use"})) return removed;
  // "The ... resource 'A' is already being used by 'B'"
  const auto quoted = split(removed.error().cause, '\'');
  if (quoted.size() < 5) return removed;
  const std::string holder = link_of(quoted[quoted.size() - 2]);
  if (doomed.contains(holder) || last_part(holder).starts_with(stem_of(site.cluster))) return removed;
  // It may be the cluster's, and too new for the listing.
  if (const auto other = site.api->get(holder);
      other ? site.owns(*other) : other.error().code == "not_found" && holder.contains("/instances/"))
    return removed;
  return held(found, holder);
}

}  // namespace neap::provider::gcp
