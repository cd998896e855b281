#include "provider/gcp/making.h"

#include "provider/gcp/connection.h"
#include "provider/gcp/inventory.h"
#include "provider/gcp/policies.h"

namespace neap::provider::gcp {

Value Work::marked_body() const {
  const Value labels = part.labels ? Value(stamped_labels(*part.labels, stamp)) : Value();
  return part.body.with(object({{"description", description_of(stamp)}, {"labels", labels}}));
}

Result<bool> Work::create_if_absent(const std::function<Result<Value>()>& create) const {
  if (!id.empty()) return false;
  const auto created = create();
  if (created) return true;
  if (created.error().code != "exists") return Failure(created.error());
  const auto is_missing = [](const Error& error) { return error.code == "not_found"; };
  const Value holder = NEAP_TRY(persist([&] { return api().get(part.link(), part.service); }, is_missing, 1min));
  if (!site.owns(holder)) return name_taken(part, holder, desired.spec);
  return false;
}

Labels keeping_googles(Labels wanted, const Value& present) {
  for (const auto& [key, value] : present.members()) {
    if (key.starts_with("goog-")) wanted.emplace(key, value.text());
  }
  return wanted;
}

Result<> Work::set_labels(const std::string& link) const {
  const auto attempt = [&]() -> Result<> {
    const Value present = NEAP_TRY(api().get(link));
    const Value labels = keeping_googles(stamped_labels(part.labels.value_or(Labels{}), stamp), present["labels"]);
    if (labels == present["labels"]) return {};
    NEAP_TRY(api().change({.method = "POST",
                           .path = link + "/setLabels",
                           .body = object({{"labels", labels}, {"labelFingerprint", present["labelFingerprint"]}})}));
    return {};
  };
  return persist(attempt, [](const Error& error) { return error.code == "stale"; });
}

Result<std::string> make_plain(const Work& work) {
  const Part& part = work.part;
  Call call{.method = "POST",
            .path = part.collection,
            .service = part.service,
            .body = work.marked_body().with(object({{"name", part.name}}))};
  if (NEAP_TRY(work.create_if_absent([&] { return work.api().change(call); }))) return part.link();
  if (part.labels) NEAP_TRY(work.set_labels(part.link()));
  // Of the other kinds, nothing can change.
  if (part.key.kind == kind::firewall || part.key.kind == kind::router)
    NEAP_TRY(work.api().change({.method = "PATCH", .path = part.link(), .body = call.body}));
  return part.link();
}

// A network has one connection, which may hold other people's ranges too.
Result<std::string> make_peering(const Work& work) {
  NEAP_TRY(make_plain(work));
  const Connection connection(work.site, work.part.body["network"].text());
  const std::vector<std::string> present = NEAP_TRY(connection.ranges());
  std::vector<std::string> wanted = present;
  if (std::ranges::count(wanted, work.part.name) == 0) wanted.push_back(work.part.name);
  NEAP_TRY(connection.change(present, wanted));
  return work.part.link();
}

Result<Value> patch_account(Api& api, const std::string& link, const Value& account, const char* members) {
  return api.call({.method = "PATCH",
                   .path = link,
                   .service = Service::iam,
                   .body = object({{"serviceAccount", account}, {"updateMask", members}})});
}

// Its digest is written last, so one that lacks its roles shows as unfinished.
Result<std::string> make_account(const Work& work) {
  const Part& part = work.part;
  Api& api = work.api();
  Stamp bare = work.stamp;
  bare.marks.digest.clear();
  const Value account = part.body.with(object({{"description", description_of(bare)}}));
  NEAP_TRY(work.create_if_absent([&] {
    return api.call(
        {.method = "POST",
         .path = part.collection,
         .service = Service::iam,
         .body = object({{"accountId", part.name.substr(0, part.name.find('@'))}, {"serviceAccount", account}})});
  }));
  const std::string member = "serviceAccount:" + part.name;
  NEAP_TRY(edit_policy(api, Service::resource_manager, "projects/" + work.site.project, [&](const Value& policy) {
    // People grant neap's own accounts more, such as access to their data.
    const bool is_exact = part.key.name.starts_with(file_prefix);
    const auto is_reset = [&](const std::string& each) { return is_exact && each == member; };
    return with_roles(without_members(policy, is_reset), member, part.project_roles);
  }));
  if (part.bindings.exists())
    NEAP_TRY(edit_policy(api, Service::iam, part.link(),
                         [&](const Value& policy) { return with_bindings(policy, part.bindings); }));
  const auto stamp = [&] { return patch_account(api, part.link(), work.marked_body(), "displayName,description"); };
  NEAP_TRY(persist(stamp, [](const Error& error) { return error.code == "not_found"; }));
  return part.link();
}

}  // namespace neap::provider::gcp
