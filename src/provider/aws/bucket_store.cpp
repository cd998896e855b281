#include "provider/aws/bucket_store.h"

namespace neap::provider::aws {

Result<std::optional<Object>> BucketStore::get(const std::string& key) {
  auto reply = site_.s3({.key = key});
  NEAP_TRY(or_missing(reply));
  if (!reply) return std::nullopt;
  return Object{.content = std::move(reply->body), .version = ObjectVersion(reply->headers["etag"])};
}

Result<> BucketStore::put(const std::string& key, std::string_view content) {
  NEAP_TRY(site_.s3({.method = "PUT", .key = key, .body = std::string(content)}));
  return {};
}

Result<std::optional<ObjectVersion>> BucketStore::put_if(const std::string& key, std::string_view content,
                                                         const ObjectVersion& expected) {
  const net::Headers condition =
      expected.empty() ? net::Headers{{"if-none-match", "*"}} : net::Headers{{"if-match", expected.text()}};
  auto reply = site_.s3({.method = "PUT", .key = key, .headers = condition, .body = std::string(content)});
  if (reply) return ObjectVersion(reply->headers["etag"]);
  if (!failed_with(reply, {"PreconditionFailed", "NoSuchKey"})) return Failure(reply.error());
  // A write that is repeated after a lost reply loses to itself.
  const auto present = NEAP_TRY(get(key));
  return present && present->content == content ? std::optional(present->version) : std::nullopt;
}

Result<std::vector<std::string>> BucketStore::list(const std::string& folder) {
  std::vector<std::string> keys;
  S3Request request{.query = {{"list-type", "2"}}};
  if (!folder.empty()) request.query["prefix"] = folder + "/";
  while (true) {
    const auto reply = site_.s3(request);
    if (failed_with(reply, {"NoSuchBucket"})) return keys;
    const Xml page = NEAP_TRY(parse_xml(NEAP_TRY(reply).body));
    for (const Xml& child : page.children) {
      if (child.name == "Contents") keys.push_back(child["Key"].text);
    }
    if (page["NextContinuationToken"].text.empty()) return keys;
    request.query["continuation-token"] = page["NextContinuationToken"].text;
  }
}

Result<> BucketStore::remove(const std::string& key) { return or_missing(site_.s3({.method = "DELETE", .key = key})); }

std::string BucketStore::url_of(const std::string& key) const { return fmt::format("s3://{}/{}", site_.bucket(), key); }

Result<std::string> BucketStore::put_outside(const std::string& bucket, const std::string& key,
                                             std::string_view content) {
  NEAP_TRY(site_.api->s3({.method = "PUT", .bucket = bucket, .key = key, .body = std::string(content)}));
  return fmt::format("s3://{}/{}", bucket, key);
}

}  // namespace neap::provider::aws
