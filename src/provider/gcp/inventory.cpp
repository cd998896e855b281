#include "provider/gcp/inventory.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "provider/gcp/machine_body.h"
#include "provider/gcp/policies.h"

namespace neap::provider::gcp {
namespace {

constexpr int node_stage = 5;

ResourceKey key_of(const Item& item, const Stamp& stamp) {
  const std::string& name = item.body["name"].text();
  if (item.kind == kind::bucket)
    return stamp.name == store_resource.name ? store_resource : ResourceKey{item.kind, name};
  if (item.kind == kind::disk && stamp.name == volume_resource.name) return volume_resource;
  if (item.kind == kind::disk && stamp.name == extra_disk) return {item.kind, name};
  if (item.kind == kind::instance && stamp.name.starts_with(nfs_prefix)) return {kind::nfs_server, stamp.name};
  if (is_peering_range(item)) return {kind::peering, stamp.name};
  return {item.kind, stamp.name};
}

void add_fault(const Survey& survey, const Item& item, const ClusterName& cluster, Found& found) {
  const auto mendable = [&](std::string fault) {
    found.fault = std::move(fault);
    found.mendable = true;
  };
  const std::string& state = item.body["state"].text();
  const bool has_store = std::ranges::any_of(survey.items, [&](const Item& each) {
    const Stamp stamp = each.kind == kind::bucket ? stamp_on(each.body).value_or(Stamp{}) : Stamp{};
    return stamp.cluster == cluster && stamp.name == store_resource.name;
  });
  if (has_store && mount_address(item.kind, item.body) != item.published) mendable("the nodes do not know its address");
  if (!state.empty() && state != "READY" && state != "ACTIVE") mendable("it is " + lower_case(state));
  if (found.key.kind == kind::peering && !item.is_connected) mendable("it was left unfinished");
  if (has_store && names_deleted_account(item.policy, "")) mendable("an account in its policy was deleted");
  if (item.kind != kind::instance) return;
  if (!is_running(item.body["status"].text())) mendable("it is stopped");
  if (const std::string& account = item.body["serviceAccounts"].first()["email"].text();
      account.starts_with(stem_of(cluster)) && names_deleted_account(survey.project_policy, account)) {
    found.fault = "its service account was deleted";
    found.mendable = false;
  }
}

Nature nature_of(const Found& found, const Item& item, const std::set<std::string>& networks_with_data) {
  if (found.key == volume_resource || found.marks.deletion == Deletion::keep) return Nature::data;
  if (found.key.kind == kind::instance && found.key != head_resource) return Nature::node;
  const bool is_peering = found.key.kind == kind::peering;
  return networks_with_data.contains(is_peering ? link_of(item.body["network"].text()) : item.link) ? Nature::foundation
                                                                                                    : Nature::fixture;
}

std::string fixed_settings_of(std::string_view kind) {
  if (kind == kind::filestore) return "tier, protocol, share name or network";
  if (kind == kind::lustre) return "file system name, throughput or network";
  if (kind == kind::bucket) return "location or namespace";
  if (kind == kind::network) return "MTU, routing mode or profile";
  return kind == kind::volume || kind == kind::disk ? "type, size or key" : "range, network or option";
}

Failure unchangeable(const Part& part, const Found& found, const ClusterName& cluster) {
  const std::string difference =
      found.id == part.link() ? "with another " + fixed_settings_of(part.key.kind) : "as " + found.id;
  const bool holds_data = found.nature != Nature::fixture && found.key != volume_resource;
  return fail("cannot_change",
              fmt::format("the {} {} exists {}, and neap cannot change that in place", part.key.kind, part.key.name,
                          difference),
              fmt::format("change it back; or copy off what you need, run neap down {}{}, and then neap up", cluster,
                          holds_data ? " --delete-data" : ""));
}

}  // namespace

int stage_of(std::string_view kind) {
  constexpr auto stages = std::to_array<std::string_view>({
      "store",
      "network service-account role-bindings project-metadata",
      "subnetwork private-service-access firewall",
      "address",
      "router volume disk instance-template placement-policy filestore lustre bucket secret",
  });
  const auto has_it = [&](std::string_view kinds) { return std::ranges::count(words_of(kinds), kind) > 0; };
  return static_cast<int>(std::ranges::find_if(stages, has_it) - stages.begin());
}

std::string id_of(const Item& item) {
  if (item.kind != kind::instance) return item.link;
  return instance_id(item.body["name"].text(), last_part(item.body["zone"].text())).text();
}

bool is_running(std::string_view status) {
  return std::ranges::count(words_of("PENDING PROVISIONING STAGING RUNNING REPAIRING"), status) > 0;
}

std::vector<Found> found_in(const Survey& survey, const ClusterName& cluster) {
  std::vector<std::pair<const Item*, Stamp>> own;
  std::set<std::string> networks_with_data;
  std::optional<Incarnation> present;
  for (const Item& item : survey.items) {
    const auto stamp = stamp_on(item.body);
    // An attached one is its node's business.
    if (!stamp || stamp->cluster != cluster || (stamp->name == extra_disk && item.body["users"].first().exists()))
      continue;
    own.emplace_back(&item, *stamp);
    if (item.kind == kind::filestore || item.kind == kind::lustre) networks_with_data.insert(network_of_storage(item));
    if (key_of(item, *stamp) == store_resource) present = stamp->marks.incarnation;
  }
  std::vector<Found> all;
  for (const auto& [item, stamp] : own) {
    Found& found = all.emplace_back(Found{.key = key_of(*item, stamp), .id = id_of(*item), .marks = stamp.marks});
    // Most descriptions cannot be rewritten, so what a new store finds is adopted by that alone.
    if (present && item->kind != kind::instance) found.marks.incarnation = *present;
    found.nature = nature_of(found, *item, networks_with_data);
    found.stage = found.key == head_resource ? node_stage + 1 : stage_of(found.key.kind);
    if (found.nature != Nature::node) add_fault(survey, *item, cluster, found);
  }
  if (names_deleted_account(survey.project_policy, stem_of(cluster)))
    all.push_back(
        {.key = {kind::stale_bindings, "project"}, .id = stem_of(cluster), .stage = stage_of(kind::stale_bindings)});
  return all;
}

Failure name_taken(const Part& part, const Value& holder, const Spec& spec) {
  const std::string what = fmt::format("the {} {} exists already", part.key.kind, part.name);
  if (const auto stamp = stamp_on(holder)) {
    return fail("name_taken", fmt::format("{}, and belongs to the cluster {}", what, stamp->cluster),
                "give it another name in the blueprint, or choose another deployment_name");
  }
  // The Toolkit names a network, and all in it, after the deployment.
  const std::string network = spec.gcp.networks.empty() ? "" : spec.gcp.networks[0].name;
  const std::string deployment = network.ends_with("-net") ? network.substr(0, network.size() - 4) : spec.name.text();
  return fail("name_taken", what + ", and neap did not make it",
              fmt::format("if it is in use, choose another deployment_name or name it in a pre-existing module; if a "
                          "dead Toolkit deployment left it, run neap leftovers --project {} --delete {}",
                          spec.gcp.project, deployment));
}

Result<> check_parts(const std::vector<Part>& parts, const Survey& survey, const Desired& desired) {
  const Spec& spec = desired.spec;
  const std::vector<Found> found = found_in(survey, spec.name);
  for (const Part& part : parts) {
    if (survey.disabled.contains(part.service)) {
      const std::string api = api_of(part.service);
      return fail("api_disabled",
                  fmt::format("the {} {} needs {}, which is not enabled", part.key.kind, part.name, api),
                  fmt::format("run gcloud services enable {} --project {}", api, spec.gcp.project));
    }
    for (const Item& item : survey.items) {
      if (item.link == part.link() && service_of(item.kind) == service_of(part.key.kind) &&
          stamp_on(item.body).value_or(Stamp{}).cluster != spec.name)
        return name_taken(part, item.body, spec);
    }
    const auto same = std::ranges::find(found, part.key, &Found::key);
    if (same != found.end() && part.on_change == OnChange::update && !same->marks.digest.empty() &&
        fixed_part(same->marks.digest) != fixed_part(resource_of(part, desired.incarnation).marks.digest))
      return unchangeable(part, *same, spec.name);
  }
  return {};
}

}  // namespace neap::provider::gcp
