#include "provider/gcp/bucket_store.h"

#include "base/parallel.h"
#include "net/encoding.h"

namespace neap::provider::gcp {
namespace {

std::string object_path(std::string_view bucket, std::string_view key) {
  return fmt::format("b/{}/o/{}", bucket, net::url_encode(key));
}

Result<> empty_bucket(const Site& site, const std::string& name) {
  const Value::List objects = NEAP_TRY(site.api->list(
      {.path = fmt::format("b/{}/o", name), .service = Service::storage, .query = {{"versions", "true"}}}));
  return for_each_in_parallel(objects.size(), [&](std::size_t i) {
    return or_missing(site.api->call({.method = "DELETE",
                                      .path = object_path(name, objects[i]["name"].text()),
                                      .service = Service::storage,
                                      .query = {{"generation", objects[i]["generation"].text()}}}));
  });
}

}  // namespace

Result<Value> describe_bucket(const Site& site, const std::string& name) {
  auto bucket = site.api->get("b/" + name, Service::storage);
  if (bucket ? (*bucket)["projectNumber"].text() == site.project_number : bucket.error().code != "denied")
    return bucket;
  return fail("name_taken", fmt::format("the bucket {} belongs to another project, or you may not read it", name),
              "choose another name, as all of Google's customers share them; or grant yourself roles/storage.admin");
}

Result<> delete_bucket(const Site& site, const std::string& name) {
  const auto attempt = [&]() -> Result<> {
    NEAP_TRY(empty_bucket(site, name));
    NEAP_TRY(site.api->call({.method = "DELETE", .path = "b/" + name, .service = Service::storage}));
    return {};
  };
  // A conflict: something was written meanwhile.
  return or_missing(persist(attempt, [](const Error& error) { return error.code == "exists"; }, 30s));
}

Result<> BucketStore::verify() {
  if (is_verified_) return {};
  NEAP_TRY(describe_bucket(site_, site_.bucket()));
  is_verified_ = true;
  return {};
}

Result<std::optional<Object>> BucketStore::get(const std::string& key) {
  auto verified = verify();
  NEAP_TRY(or_missing(verified));
  if (!verified) return std::nullopt;
  auto reply = site_.api->send(
      {.path = object_path(site_.bucket(), key), .service = Service::storage, .query = {{"alt", "media"}}});
  NEAP_TRY(or_missing(reply));
  if (!reply) return std::nullopt;
  return Object{.content = std::move(reply->body), .version = ObjectVersion(reply->headers["x-goog-generation"])};
}

Result<Value> BucketStore::upload(const std::string& key, std::string_view content, Query query) {
  NEAP_TRY(verify());
  query.insert({{"uploadType", "media"}, {"name", key}});
  return site_.api->call({.method = "POST",
                          .path = fmt::format("b/{}/o", site_.bucket()),
                          .service = Service::upload,
                          .query = std::move(query),
                          .media = std::string(content)});
}

Result<> BucketStore::put(const std::string& key, std::string_view content) {
  NEAP_TRY(upload(key, content, {}));
  return {};
}

Result<std::optional<ObjectVersion>> BucketStore::put_if(const std::string& key, std::string_view content,
                                                         const ObjectVersion& expected) {
  const auto written = upload(key, content, {{"ifGenerationMatch", expected.empty() ? "0" : expected.text()}});
  if (written) return ObjectVersion((*written)["generation"].text());
  if (written.error().code != "stale") return Failure(written.error());
  // A write that is repeated after a lost reply loses to itself.
  const auto present = NEAP_TRY(get(key));
  return present && present->content == content ? std::optional(present->version) : std::nullopt;
}

Result<std::vector<std::string>> BucketStore::list(const std::string& folder) {
  Call call{.path = fmt::format("b/{}/o", site_.bucket()), .service = Service::storage};
  if (!folder.empty()) call.query["prefix"] = folder + "/";
  const auto verified = verify();
  const auto objects = verified ? site_.api->list(call) : Failure(verified.error());
  NEAP_TRY(or_missing(objects));
  std::vector<std::string> keys;
  for (const Value& each : objects.value_or(Value::List{})) keys.push_back(each["name"].text());
  return keys;
}

Result<> BucketStore::remove(const std::string& key) {
  if (const auto verified = verify(); !verified) return or_missing(verified);
  return or_missing(
      site_.api->call({.method = "DELETE", .path = object_path(site_.bucket(), key), .service = Service::storage}));
}

}  // namespace neap::provider::gcp
