// Service accounts and the store: who may do what.

#include <algorithm>

#include "provider/gcp/graph.h"
#include "provider/gcp/machine_body.h"
#include "provider/gcp/policies.h"
#include "provider/gcp/secrets.h"
#include "spec/gcp_zones.h"

namespace neap::provider::gcp {
namespace {

struct Holders {
  std::string head;
  std::set<std::string> nodes;
  std::set<Role> roles;  // those that get an account of neap's
  bool has_foreign_nodes = false;
};

std::vector<const Spec*> specs_of(const Desired& desired) {
  return desired.other ? std::vector{&desired.spec, &*desired.other} : std::vector{&desired.spec};
}

Holders holders_of(const Desired& desired) {
  Holders holders;
  for (const Spec* spec : specs_of(desired)) {
    for (const Group& group : groups_of(*spec)) {
      if (group.role == Role::head && spec != &desired.spec) continue;
      const bool is_neaps = group.machine.gcp.account.empty();
      if (is_neaps) holders.roles.insert(group.role);
      if (group.role == Role::head) {
        holders.head = account_of(*spec, group);
      } else {
        holders.nodes.insert(account_of(*spec, group));
        holders.has_foreign_nodes |= !is_neaps;
      }
    }
  }
  return holders;
}

Part account_part(const Spec& spec, std::string name, const std::string& id, std::string title,
                  const std::vector<std::string>& roles, Value bindings = {}) {
  Value::List project_roles;
  for (const auto& role : roles) project_roles.push_back(object({{"role", role}}));
  return {.key = {kind::account, std::move(name)},
          .service = Service::iam,
          .collection = fmt::format("projects/{}/serviceAccounts", spec.gcp.project),
          .name = account_email(spec.gcp.project, id),
          .body = object({{"displayName", std::move(title)}}),
          .bindings = std::move(bindings),
          .project_roles = std::move(project_roles)};
}

Value binding(const std::string& role, const std::set<std::string>& accounts, const std::string& bucket = {},
              std::string_view folder = {}) {
  Value::List members;
  for (const auto& account : accounts) members.emplace_back("serviceAccount:" + account);
  const Value condition =
      object({{"title", std::string(folder)},
              {"expression",
               fmt::format(R"(resource.name.startsWith("projects/_/buckets/{}/objects/{}/"))", bucket, folder)}});
  return object({{"role", role}, {"members", members}, {"condition", only_if(!folder.empty(), condition)}});
}

std::set<std::string> existing_buckets(const Desired& desired) {
  std::set<std::string> buckets;
  for (const Spec* spec : specs_of(desired)) {
    for (const Mount& mount : spec->mounts) {
      if (mount.gcp.fs_type == "gcsfuse" && mount.gcp.store.empty()) buckets.insert(mount.gcp.server);
    }
  }
  return buckets;
}

// Granted in the project, where `down` finds it, and not on the user's bucket, where it would stay.
Value use_of_bucket(const std::string& bucket) {
  const std::string expression = fmt::format(
      R"(resource.name == "projects/_/buckets/{0}" || resource.name.startsWith("projects/_/buckets/{0}/"))", bucket);
  return object({{"role", "roles/storage.objectUser"},
                 {"condition", object({{"title", own_condition}, {"expression", expression}})}});
}

Part store_part(const Spec& spec, const Holders& holders) {
  const std::string bucket = store_name(spec.gcp.project, spec.name);
  constexpr auto reader = "roles/storage.objectViewer";
  const Value::List bindings{binding(reader, {holders.head}),
                             binding("roles/storage.objectUser", {holders.head}, bucket, store_key::reports),
                             binding(reader, holders.nodes, bucket, store_key::scripts),
                             binding(reader, holders.nodes, bucket, storage_folder)};
  // Else each status would be kept, and billed, for a week.
  return {.key = store_resource,
          .service = Service::storage,
          .collection = "b",
          .name = bucket,
          .body = object({{"location", region_of(spec.head.gcp.zones.at(0))},
                          {"softDeletePolicy", object({{"retentionDurationSeconds", "0"}})},
                          {"encryption", object({{"defaultKmsKeyName", spec.gcp.store_key}})}}),
          .bindings = bindings,
          .labels = spec.gcp.labels};
}

}  // namespace

void add_accounts(Graph& graph, const Desired& desired) {
  const Spec& spec = desired.spec;
  const Holders holders = holders_of(desired);
  for (const Spec* each : specs_of(desired)) {
    for (const GcpAccount& account : each->gcp.accounts) {
      graph.add(
          account_part(spec, std::string(file_prefix) + account.id, account.id, account.display_name, account.roles));
    }
  }
  for (const Role role : holders.roles) {
    std::vector<std::string> roles{"roles/logging.logWriter", "roles/monitoring.metricWriter"};
    if (role == Role::head) roles.emplace_back("roles/compute.instanceAdmin.v1");
    // A binding on the user's own account would outlive the cluster.
    if (role == Role::head && holders.has_foreign_nodes) roles.emplace_back("roles/iam.serviceAccountUser");
    const Value users = list_of(binding("roles/iam.serviceAccountUser", {holders.head}));
    Part part = account_part(spec, std::string(name_of(role)), account_id(spec.name, role),
                             fmt::format("{} {}", spec.name, name_of(role)), roles, only_if(role != Role::head, users));
    for (const auto& bucket : existing_buckets(desired)) part.project_roles.push_back(use_of_bucket(bucket));
    if (role == Role::head) std::ranges::move(secret_roles(spec), std::back_inserter(part.project_roles));
    graph.add(std::move(part));
  }
  graph.add(store_part(spec, holders));
}

}  // namespace neap::provider::gcp
