// The store's bucket. Its name, which only this account, region and cluster give, marks it from the first call on.
// Its tags wait for the lease, since they fix the incarnation.

#include "base/markup.h"
#include "provider/aws/bucket_store.h"
#include "provider/aws/kinds.h"
#include "provider/aws/policies.h"

namespace neap::provider::aws {
namespace {

Result<> configure(const Site& site, const std::string& setting, const std::string& body) {
  NEAP_TRY(once_visible([&]() -> Result<Xml> {
    NEAP_TRY(site.s3({.method = "PUT", .query = {{setting, ""}}, .body = body}));
    return Xml{};
  }));
  return {};
}

Result<std::vector<Found>> find(const Site& site) {
  const auto reply = site.s3({.query = {{"tagging", ""}}});
  if (failed_with(reply, {"NoSuchBucket"})) return std::vector<Found>{};
  NEAP_TRY(or_missing(reply));
  const Tags tags = reply ? read_tags(NEAP_TRY(parse_xml(reply->body))["TagSet"]) : Tags{};
  return std::vector{to_found(site.cluster, kind::store, site.bucket(), tags)
                         .value_or(Found{.key = store_resource, .id = site.bucket()})};
}

Result<std::string> create(const Work& work) {
  const Site& site = work.site;
  S3Request request{.method = "PUT", .bucket = site.bucket()};
  if (site.api->region() != "us-east-1") {
    request.body = fmt::format(R"(<CreateBucketConfiguration xmlns="http://s3.amazonaws.com/doc/2006-03-01/">)"
                               "<LocationConstraint>{}</LocationConstraint></CreateBucketConfiguration>",
                               site.api->region());
  }
  const auto made = persist(
      [&]() -> Result<Xml> {
        const auto reply = site.api->s3(request);
        if (reply || failed_with(reply, {"BucketAlreadyOwnedByYou"})) return Xml{};
        return Failure(reply.error());
      },
      // S3 is still deleting the bucket of the last cluster of this name.
      [](const Error& error) { return error.code == "OperationAborted"; }, 10min);
  if (failed_with(made, {"BucketAlreadyExists"})) {
    return fail("name_taken", fmt::format("another account owns the bucket {}", site.bucket()),
                "give the cluster another name");
  }
  NEAP_TRY(made);
  return site.bucket();
}

Result<> finish(const Work& work, const std::string& /*id*/) {
  NEAP_TRY(configure(work.site, "policy", bucket_policy(work.desired)));
  std::string tags;
  for (const auto& [key, value] : work.stamped_tags()) {
    tags += fmt::format("<Tag><Key>{}</Key><Value>{}</Value></Tag>", markup_escape(key), markup_escape(value));
  }
  return configure(work.site, "tagging", fmt::format("<Tagging><TagSet>{}</TagSet></Tagging>", tags));
}

Result<> empty_bucket(const Site& site) {
  constexpr std::size_t batch = 1000;
  const auto keys = NEAP_TRY(BucketStore(site).list(""));
  for (std::size_t first = 0; first < keys.size(); first += batch) {
    std::string objects;
    for (const auto& key : std::span(keys).subspan(first, std::min(batch, keys.size() - first))) {
      objects += fmt::format("<Object><Key>{}</Key></Object>", markup_escape(key));
    }
    NEAP_TRY(site.s3({.method = "POST",
                      .query = {{"delete", ""}},
                      .body = fmt::format("<Delete>{}<Quiet>true</Quiet></Delete>", objects)}));
  }
  return {};
}

Result<> remove(const Site& site, const Found& /*found*/) {
  return once_released([&]() -> Result<Xml> {
    NEAP_TRY(empty_bucket(site));
    NEAP_TRY(site.s3({.method = "DELETE"}));
    return Xml{};
  });
}

}  // namespace

const Kind store_kind{kind::store, store_stage, find, create, finish, remove};

}  // namespace neap::provider::aws
