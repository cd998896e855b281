#include "provider/gcp/bucket_store.h"
#include "provider/gcp/making.h"
#include "provider/gcp/policies.h"
#include "provider/gcp/survey.h"

namespace neap::provider::gcp {
namespace {

// A bucket's own name may not fit in a label, and is its logical name anyway.
Labels labels_of(const Work& work, bool is_finished) {
  Stamp stamp = work.stamp;
  if (work.part.key != store_resource) stamp.name = "data";
  if (!is_finished) stamp.marks.digest.clear();
  return bucket_labels(work.part.labels.value_or(Labels{}), stamp);
}

Result<Value> await_settled(const Work& work) {
  Value instance;
  const auto is_settled = [&]() -> Result<bool> {
    instance = NEAP_TRY(work.api().get(work.part.link(), work.part.service));
    return !instance["state"].text().ends_with("ING");
  };
  NEAP_TRY(await(fmt::format("the {} {}", work.part.key.kind, work.part.name), 90min, is_settled, 3s));
  const std::string& state = instance["state"].text();
  if (state == "READY" || state == "ACTIVE") return instance;
  return fail("storage_failed",
              fmt::format("the {} {} is in the state {} {}", work.part.key.kind, work.part.name, state,
                          instance["statusMessage"].text()),
              "mend it in Google's console; or, to start empty, delete it and run neap up again");
}

}  // namespace

Result<std::string> start_bucket(const Work& work) {
  const Part& part = work.part;
  const Value access = object({{"uniformBucketLevelAccess", object({{"enabled", true}})},
                               {"publicAccessPrevention", only_if(part.key == store_resource, "enforced")}});
  const Call call{.method = "POST",
                  .path = part.collection,
                  .service = Service::storage,
                  .query = {{"project", work.site.project}},
                  .body = part.body.with(
                      object({{"name", part.name}, {"labels", labels_of(work, false)}, {"iamConfiguration", access}}))};
  NEAP_TRY(work.create_if_absent([&]() -> Result<Value> {
    auto created = work.api().call(call);
    if (failed_with(created, {"exists"})) NEAP_TRY(describe_bucket(work.site, part.name));
    return created;
  }));
  return part.link();
}

Result<std::string> make_bucket(const Work& work) {
  const Part& part = work.part;
  NEAP_TRY(start_bucket(work));
  NEAP_TRY(edit_policy(work.api(), Service::storage, part.link(), [&](const Value& policy) {
    const auto is_deleted = [](const std::string& member) { return is_deleted_account(member, ""); };
    return with_bindings(without_members(policy, is_deleted), part.bindings);
  }));
  // A patch removes only the labels that it sets to null.
  const Value present = NEAP_TRY(describe_bucket(work.site, part.name))["labels"];
  Value::Members labels = Value(keeping_googles(labels_of(work, true), present)).members();
  for (const auto& [key, value] : present.members()) labels.emplace(key, Value());
  Value::Members patch = part.body.members();
  patch.erase("location");
  patch.erase("hierarchicalNamespace");
  patch["labels"] = labels;
  if (part.key == store_resource) patch.emplace("encryption", Value());
  NEAP_TRY(work.api().call({.method = "PATCH", .path = part.link(), .service = Service::storage, .body = patch}));
  return part.link();
}

Result<std::string> make_file_system(const Work& work) {
  const Part& part = work.part;
  const Value body = work.marked_body();
  const auto create = [&] {
    return work.api().change({.method = "POST",
                              .path = part.collection,
                              .service = part.service,
                              .query = {{"instanceId", part.name}},
                              .body = body});
  };
  // An interrupted run may have left its network still being made.
  const auto may_be_early = [&](const Error& error) {
    return !part.needs.empty() && error.cause.contains("does not exist");
  };
  NEAP_TRY(work.create_if_absent([&] { return persist(create, may_be_early, 1min); }));
  const Value instance = NEAP_TRY(await_settled(work));
  if (stamp_on(instance).value_or(Stamp{}).marks.digest != work.stamp.marks.digest) {
    const auto* const sized = part.service == Service::file ? "fileShares,deletionProtectionEnabled" : "capacityGib";
    NEAP_TRY(work.api().change({.method = "PATCH",
                                .path = part.link(),
                                .service = part.service,
                                .query = {{"updateMask", fmt::format("description,labels,{}", sized)}},
                                .body = body}));
  }
  NEAP_TRY(BucketStore(work.site).put(address_key(part.key.name), mount_address(part.key.kind, instance)));
  return part.link();
}

}  // namespace neap::provider::gcp
