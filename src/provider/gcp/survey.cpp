#include "provider/gcp/survey.h"

#include <algorithm>
#include <array>

#include "base/parallel.h"
#include "base/text.h"
#include "provider/gcp/bucket_store.h"
#include "provider/gcp/connection.h"
#include "provider/gcp/policies.h"
#include "provider/gcp/secrets.h"
#include "spec/secrets.h"

namespace neap::provider::gcp {
namespace {

struct Listing {
  const char* kind;
  std::string_view path;  // below the project; without a slash, one of Compute's in every zone or region
  const char* member = "items";
};

constexpr auto listings = std::to_array<Listing>({
    {kind::network, "global/networks"},
    {kind::firewall, "global/firewalls"},
    {kind::instance_template, "global/instanceTemplates"},
    {kind::address, "global/addresses"},
    {kind::address, "addresses"},
    {kind::subnetwork, "subnetworks"},
    {kind::router, "routers"},
    {kind::placement, "resourcePolicies"},
    {kind::disk, "disks"},
    {kind::instance, "instances"},
    {kind::filestore, "locations/-/instances", "instances"},
    {kind::lustre, "locations/-/instances", "instances"},
    {kind::account, "serviceAccounts", "accounts"},
    {kind::bucket, ""},
});

Result<Value::List> fetch(const Site& site, const Listing& listing, const std::string& filter) {
  const std::string_view kind = listing.kind;
  Call call{.path = site.link(listing.path), .service = service_of(kind)};
  if (kind == kind::bucket) call = {.path = "b", .service = Service::storage, .query = {{"project", site.project}}};
  if (kind == kind::account) call.query["pageSize"] = "100";
  if (!filter.empty() && (kind == kind::disk || kind == kind::instance)) call.query["filter"] = filter;
  if (call.service == Service::compute && !listing.path.contains('/'))
    return site.api->list_everywhere(site.project, std::string(listing.path), call.query);
  return site.api->list(call, listing.member);
}

Item item_of(std::string_view kind, Value body) {
  const std::string& name = body["name"].text();
  std::string link = kind == kind::bucket                   ? "b/" + name
                     : service_of(kind) == Service::compute ? link_of(body["selfLink"].text())
                                                            : name;
  return {std::string(kind), std::move(link), std::move(body)};
}

// `more` run beside the listings.
Result<> gather(const Site& site, const std::string& filter, std::vector<Task> more, Survey& survey) {
  std::array<Result<Value::List>, listings.size()> replies;
  for (std::size_t i = 0; i < listings.size(); ++i) {
    more.push_back({.run = [&, i]() -> Result<> {
      replies[i] = fetch(site, listings[i], filter);
      return {};
    }});
  }
  NEAP_TRY(run_in_parallel(more));
  std::set<std::pair<std::string, std::string>> seen;
  for (std::size_t i = 0; i < listings.size(); ++i) {
    const Service service = service_of(listings[i].kind);
    // Nothing can have been made through an API that is off.
    if (failed_with(replies[i], {"api_disabled"}) && service != Service::compute && service != Service::storage) {
      survey.disabled.insert(service);
      continue;
    }
    for (Value& body : NEAP_TRY(std::move(replies[i]))) {
      Item item = item_of(listings[i].kind, std::move(body));
      if (seen.emplace(item.kind, item.link).second) survey.items.push_back(std::move(item));
    }
  }
  return {};
}

Result<> add_details(const Site& site, Item& item) {
  if (item.kind == kind::bucket || item.kind == kind::account) {
    const auto policy = read_policy(*site.api, service_of(item.kind), item.link);
    item.policy = policy.value_or(Value());
    return or_missing(policy);
  }
  if (is_peering_range(item)) {
    const auto ranges = Connection(site, item.body["network"].text()).ranges();
    if (failed_with(ranges, {"api_disabled"})) return {};
    item.is_connected = std::ranges::count(NEAP_TRY(ranges), item.body["name"].text()) > 0;
    return {};
  }
  const std::string name = stamp_on(item.body).value_or(Stamp{}).name;
  const std::string storage = name.starts_with(nfs_prefix) ? name.substr(nfs_prefix.size()) : name;
  item.published = NEAP_TRY(BucketStore(site).get(address_key(storage))).value_or(Object{}).content;
  return {};
}

}  // namespace

Service service_of(std::string_view kind) {
  if (kind == kind::bucket || kind == kind::store) return Service::storage;
  if (kind == kind::account) return Service::iam;
  if (kind == kind::secret) return Service::secret_manager;
  if (kind == kind::filestore) return Service::file;
  return kind == kind::lustre ? Service::lustre : Service::compute;
}

std::string mount_address(std::string_view kind, const Value& body) {
  if (kind == kind::filestore) return body["networks"].first()["ipAddresses"].first().text();
  if (kind == kind::lustre) return std::string(split(body["mountPoint"].text(), ':')[0]);
  if (!stamp_on(body).value_or(Stamp{}).name.starts_with(nfs_prefix)) return "";
  return body["networkInterfaces"].first()["networkIP"].text();
}

std::string network_of_storage(const Item& item) {
  const std::string& network =
      (item.kind == kind::lustre ? item.body : item.body["networks"].first())["network"].text();
  if (network.empty() || network.contains('/')) return link_of(network);
  return fmt::format("projects/{}/global/networks/{}", split(item.link, '/').at(1), network);
}

Result<Survey> survey_project(const Site& site, const std::string& filter) {
  Survey survey;
  NEAP_TRY(gather(site, filter, {}, survey));
  return survey;
}

Result<Survey> survey_cluster(const Site& site) {
  Survey survey;
  Result<Value> store;
  // Listings lag, and everything hangs on whether there is a store.
  const auto look_at_store = [&] { return or_missing(store = describe_bucket(site, site.bucket())); };
  const auto look_at_policy = [&]() -> Result<> {
    auto policy = read_policy(*site.api, Service::resource_manager, "projects/" + site.project);
    // Who brings accounts of their own needs no say in the project's policy.
    if (!failed_with(policy, {"denied"})) survey.project_policy = NEAP_TRY(std::move(policy));
    return {};
  };
  Result<Value> secret;
  const std::string own_secret = secret_link(site.project, site.cluster, blueprint_secret);
  const auto look_at_secret = [&] {
    secret = site.api->get(own_secret, Service::secret_manager);
    // Few clusters have one, and the others' operators need no right to it.
    return failed_with(secret, {"denied", "api_disabled"}) ? Result<>{} : or_missing(secret);
  };
  NEAP_TRY(gather(site, cluster_filter(site.cluster),
                  {{.run = look_at_store}, {.run = look_at_policy}, {.run = look_at_secret}}, survey));
  if (failed_with(secret, {"api_disabled"})) survey.disabled.insert(Service::secret_manager);
  if (secret) survey.items.push_back({kind::secret, own_secret, *secret});
  std::erase_if(survey.items, [&](const Item& item) { return item.link == "b/" + site.bucket(); });
  if (store) survey.items.push_back(item_of(kind::bucket, *store));

  std::vector<Item*> detailed;
  for (Item& item : survey.items) {
    const bool has_policy = item.kind == kind::bucket || item.kind == kind::account;
    if (site.owns(item.body) && (has_policy || is_peering_range(item) || !mount_address(item.kind, item.body).empty()))
      detailed.push_back(&item);
  }
  NEAP_TRY(for_each_in_parallel(detailed.size(), [&](std::size_t i) { return add_details(site, *detailed[i]); }));
  return survey;
}

}  // namespace neap::provider::gcp
