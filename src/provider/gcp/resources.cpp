#include "provider/gcp/resources.h"

#include <algorithm>

#include "provider/gcp/bucket_store.h"
#include "provider/gcp/inspection.h"
#include "provider/gcp/inventory.h"
#include "provider/gcp/making.h"
#include "provider/gcp/removal.h"
#include "provider/gcp/resolve.h"
#include "provider/gcp/secrets.h"
#include "spec/secrets.h"

namespace neap::provider::gcp {
namespace {

Work work_on(const Site& site, const Resource& resource, const Desired& desired, const Inventory& made,
             std::string id) {
  const std::vector<Part> parts = parts_of(desired);
  return {site,
          desired,
          *std::ranges::find(parts, resource.key, &Part::key),
          {site.cluster, resource.key.name, resource.marks},
          made,
          std::move(id)};
}

Result<std::string> make(const Work& work, const std::string& password) {
  const std::string& kind = work.part.key.kind;
  if (kind == kind::secret) return make_secret(work, password);
  if (work.part.service == Service::storage) return make_bucket(work);
  if (kind == kind::account) return make_account(work);
  if (kind == kind::peering) return make_peering(work);
  if (kind == kind::filestore || kind == kind::lustre) return make_file_system(work);
  return kind == kind::instance || kind == kind::nfs_server ? make_server(work) : make_plain(work);
}

}  // namespace

Result<Spec> GoogleResources::resolve(Spec spec, const std::optional<Spec>& before) {
  return resolve_spec(site_, std::move(spec), before);
}

std::vector<Endpoint> GoogleResources::endpoints(const Spec& spec) const {
  std::vector<Endpoint> all{{"https://" + api_of(Service::compute), "the head launches nodes"},
                            {"https://" + api_of(Service::storage), "every node reads the cluster's store"}};
  if (!secrets_of(spec).empty())
    all.push_back({"https://" + api_of(Service::secret_manager), "the head reads secrets"});
  return all;
}

std::vector<Resource> GoogleResources::graph(const Desired& desired) const {
  std::vector<Resource> all;
  for (const Part& part : parts_of(desired)) all.push_back(resource_of(part, desired.incarnation));
  return all;
}

Result<std::vector<Found>> GoogleResources::find() {
  return found_in(survey_.emplace(NEAP_TRY(survey_cluster(site_))), site_.cluster);
}

Result<> GoogleResources::preflight(const Desired& desired) {
  const Survey survey = survey_ ? *survey_ : NEAP_TRY(survey_cluster(site_));
  const std::vector<Part> parts = parts_of(desired);
  NEAP_TRY(check_parts(parts, survey, desired));
  for (const Part& part : parts) {
    if (part.key.kind == kind::bucket && std::ranges::count(survey.items, part.link(), &Item::link) == 0)
      NEAP_TRY(or_missing(describe_bucket(site_, part.name)));
  }
  return {};
}

Result<std::vector<Finding>> GoogleResources::inspect(const Inspection& inspection) {
  // Google counts a running cluster's own nodes against its quotas, so this would refuse updates.
  if (inspection.precedes_up) return std::vector<Finding>{};
  return inspect_project(site_, inspection.spec);
}

// No mark may derive from the password, so a new one is no step of a plan.
Result<> GoogleResources::deposit_secrets(const std::map<std::string, std::string>& values) {
  if (!values.contains(blueprint_secret)) return {};
  password_ = values.at(blueprint_secret);
  const std::string link = secret_link(site_.project, site_.cluster, blueprint_secret);
  const auto is_it = [&](const Item& item) { return item.link == link && site_.owns(item.body); };
  return survey_ && std::ranges::any_of(survey_->items, is_it) ? set_secret(*site_.api, link, password_) : Result<>{};
}

Result<Found> GoogleResources::create(const Resource& resource, const Desired& desired, const Inventory& made) {
  if (resource.key != store_resource) return update(resource, {}, desired, made);
  return Found{.key = resource.key, .id = NEAP_TRY(start_bucket(work_on(site_, resource, desired, made, "")))};
}

Result<Found> GoogleResources::update(const Resource& resource, const Found& found, const Desired& desired,
                                      const Inventory& made) {
  return Found{.key = resource.key,
               .id = NEAP_TRY(make(work_on(site_, resource, desired, made, found.id), password_)),
               .marks = resource.marks};
}

Result<> GoogleResources::remove(const Found& found) {
  const Survey survey = survey_ ? *survey_ : NEAP_TRY(survey_cluster(site_));
  std::set<std::string> own;
  for (const Item& item : survey.items) {
    if (site_.owns(item.body)) own.insert(item.link);
  }
  return remove_found(site_, found, survey, own);
}

}  // namespace neap::provider::gcp
