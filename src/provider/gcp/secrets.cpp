#include "provider/gcp/secrets.h"

#include "base/text.h"
#include "net/encoding.h"
#include "provider/gcp/machine_body.h"
#include "provider/gcp/policies.h"
#include "spec/secrets.h"

namespace neap::provider::gcp {
namespace {

constexpr auto secret_reader = "roles/secretmanager.secretAccessor";

}  // namespace

std::string secret_link(const std::string& project, const ClusterName& cluster, const std::string& name) {
  return name == blueprint_secret ? fmt::format("projects/{}/secrets/{}", project, physical_name(cluster, name)) : name;
}

void add_secret(Graph& graph, const Spec& spec) {
  if (!secrets_of(spec).contains(blueprint_secret)) return;
  const std::string head = account_of(spec, {.name = head_group, .role = Role::head, .machine = spec.head});
  graph.add({.key = {kind::secret, blueprint_secret},
             .service = Service::secret_manager,
             .collection = fmt::format("projects/{}/secrets", spec.gcp.project),
             .name = physical_name(spec.name, blueprint_secret),
             .body = Value::Members{{"replication", Value::Members{{"automatic", Value::Members{}}}}},
             .bindings = list_of(object({{"role", secret_reader}, {"members", list_of("serviceAccount:" + head)}})),
             .labels = spec.gcp.labels});
}

// Granted in the project, where `down` finds it, and not on the user's secret, where it would stay.
Value::List secret_roles(const Spec& spec) {
  Value::List roles;
  for (const auto& name : secrets_of(spec)) {
    const auto parts = split(name, '/');
    if (parts.size() < 4 || (parts[1] != spec.gcp.project && parts[1] != spec.gcp.project_number)) continue;
    // Conditions see the project's number.
    const std::string expression =
        fmt::format(R"(resource.name.startsWith("projects/{}/secrets/{}/"))", spec.gcp.project_number, parts[3]);
    roles.push_back(object(
        {{"role", secret_reader}, {"condition", object({{"title", own_condition}, {"expression", expression}})}}));
  }
  return roles;
}

// Its digest is written last, so one that lacks its value or its reader shows as unfinished.
Result<std::string> make_secret(const Work& work, const std::string& value) {
  const Part& part = work.part;
  const auto labels = [&](const std::string& digest) {
    Stamp stamp = work.stamp;
    stamp.marks.digest = digest;
    return object({{"labels", bucket_labels(part.labels.value_or(Labels{}), stamp)}});
  };
  Value::Members body = part.body.members();
  body["labels"] = labels("")["labels"];
  NEAP_TRY(work.create_if_absent([&] {
    return work.api().call({.method = "POST",
                            .path = part.collection,
                            .service = part.service,
                            .query = {{"secretId", part.name}},
                            .body = body});
  }));
  if (!value.empty()) NEAP_TRY(set_secret(work.api(), part.link(), value));
  NEAP_TRY(edit_policy(work.api(), part.service, part.link(),
                       [&](const Value& policy) { return with_bindings(policy, part.bindings); }));
  NEAP_TRY(work.api().call({.method = "PATCH",
                            .path = part.link(),
                            .service = part.service,
                            .query = {{"updateMask", "labels"}},
                            .body = labels(work.stamp.marks.digest)}));
  return part.link();
}

Result<> set_secret(Api& api, const std::string& link, const std::string& value) {
  const auto present = read_secret(api, link);
  if (present == value) return {};
  NEAP_TRY(or_missing(present));
  NEAP_TRY(api.call({.method = "POST",
                     .path = link + ":addVersion",
                     .service = Service::secret_manager,
                     .body = object({{"payload", object({{"data", net::base64_encode(value)}})}})}));
  return {};
}

Result<std::string> read_secret(Api& api, const std::string& link) {
  const auto reply =
      api.get(link + (link.contains("/versions/") ? ":access" : "/versions/latest:access"), Service::secret_manager);
  if (failed_with(reply, {"denied"})) {
    return fail(
        "denied", reply.error().cause,
        fmt::format("check its name, and that the caller has {} on it and the scope cloud-platform", secret_reader));
  }
  return net::base64_decode(NEAP_TRY(reply)["payload"]["data"].text()).value_or("");
}

}  // namespace neap::provider::gcp
