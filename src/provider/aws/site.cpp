#include "provider/aws/site.h"

#include "provider/aws/marks.h"
#include "provider/aws/names.h"

namespace neap::provider::aws {
namespace {

bool is_held(const Error& error) {
  return error.code == "DependencyViolation" || error.code == "DeleteConflict" || error.code == "BucketNotEmpty" ||
         error.code.ends_with("InUse") || error.code == "IncorrectState";
}

}  // namespace

std::string Site::bucket() const {
  return image_bucket.empty() ? bucket_name(account, api->region(), cluster) : image_bucket;
}

Result<Xml> Site::ec2(std::string_view action, const Parameters& parameters, Repeat repeat) const {
  return api->call(ApiService::ec2, action, parameters, repeat);
}

Result<Xml> Site::iam(std::string_view action, const Parameters& parameters) const {
  return api->call(ApiService::iam, action, parameters);
}

Result<net::Response> Site::s3(S3Request request) const {
  request.bucket = bucket();
  request.headers["x-amz-expected-bucket-owner"] = account;
  return api->s3(request);
}

Result<std::vector<Xml>> Site::describe(std::string_view action, std::string_view list, const Filters& filters,
                                        Parameters more) const {
  int number = 0;
  for (const auto& [name, values] : filters) {
    more[fmt::format("Filter.{}.Name", ++number)] = name;
    add_list(more, fmt::format("Filter.{}.Value", number), values);
  }
  return api->call_for_all(ApiService::ec2, action, more, list);
}

Site::Filters Site::marked() const { return {{fmt::format("tag:{}", mark::cluster), {cluster.text()}}}; }

void add_list(Parameters& parameters, std::string_view name, std::span<const std::string> values) {
  for (std::size_t i = 0; i < values.size(); ++i) parameters[fmt::format("{}.{}", name, i + 1)] = values[i];
}

void add_members(Parameters& parameters, std::string_view prefix, const Parameters& members) {
  for (const auto& [name, value] : members) parameters[fmt::format("{}.{}", prefix, name)] = value;
}

bool is_missing(const Error& error) { return error.code.contains("NotFound") || error.code.starts_with("NoSuch"); }

Result<> for_all_that_exist(const Site& site, std::string_view action, std::string_view list,
                            const std::vector<std::string>& ids, const Parameters& more) {
  for (const auto& batch : batches_of(ids, 1000)) {
    Parameters parameters = more;
    add_list(parameters, list, batch);
    const auto done = site.ec2(action, parameters);
    NEAP_TRY(or_missing(done));
    if (done || batch.size() == 1) continue;
    // One unknown id has made EC2 refuse them all.
    for (const auto& half : batches_of(batch, (batch.size() + 1) / 2))
      NEAP_TRY(for_all_that_exist(site, action, list, half, more));
  }
  return {};
}

Result<Xml> once_visible(const std::function<Result<Xml>()>& call) { return persist(call, is_missing, 1min); }

Result<> once_released(const std::function<Result<Xml>()>& call) {
  auto removed = or_missing(persist(call, is_held, 10s));
  if (removed || !is_held(removed.error())) return removed;
  return fail("in_use", removed.error().cause,
              "something that neap did not make may use it: remove that, then run neap down again");
}

}  // namespace neap::provider::aws
