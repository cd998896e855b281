#include "provider/aws/storage/services.h"

#include "provider/aws/client/signature.h"

namespace neap::provider::aws {
namespace {

Result<Value> read_json_reply(std::string_view operation, const Result<std::string>& reply) {
  const std::string text = NEAP_TRY(reply);
  if (auto value = Value::parse(text.empty() ? "{}" : text)) return *std::move(value);
  return fail("unknown_outcome", fmt::format("{} failed: the reply is not one of AWS's", operation),
              "check that the endpoint and any proxy lead to AWS");
}

Result<Value::List> read_json_pages(std::string_view operation, std::string_view list, std::string_view next,
                                    const std::function<Result<Value>(const std::string& token)>& fetch) {
  Value::List items;
  std::set<std::string> seen;
  for (std::string token; seen.insert(token).second;) {
    const Value page = NEAP_TRY(fetch(token));
    items.insert(items.end(), page[list].items().begin(), page[list].items().end());
    token = page[next].text();
    if (token.empty()) return items;
  }
  return fail("unknown_outcome", fmt::format("the pages of {} go round in a circle", operation), "try again");
}

Result<Value> only_one_of(const Result<Value::List>& listed, const std::string& id) {
  const Value::List items = NEAP_TRY(listed);
  if (!items.empty()) return items.front();
  return fail("NotFound", fmt::format("AWS does not list {}", id), "check the id and the region");
}

}  // namespace

Result<Value> call_efs(const Site& site, std::string_view operation, std::string_view method, std::string_view target,
                       const Value& body) {
  return read_json_reply(
      operation, site.api->call_rest(ApiService::efs, operation, method, target, body.exists() ? body.dump() : ""));
}

Result<Value> call_fsx(const Site& site, std::string_view operation, const Value& body) {
  return read_json_reply(operation, site.api->call_json(ApiService::fsx, operation, body.dump()));
}

Result<Value::List> list_efs(const Site& site, std::string_view operation, std::string_view path, Parameters query,
                             std::string_view list) {
  return read_json_pages(operation, list, "NextMarker", [&](const std::string& token) {
    if (!token.empty()) query["Marker"] = token;
    return call_efs(site, operation, "GET", client::target_of(path, query));
  });
}

Result<Value::List> list_fsx(const Site& site, std::string_view operation, const Value& body, std::string_view list) {
  return read_json_pages(operation, list, "NextToken", [&](const std::string& token) {
    return call_fsx(site, operation, body.with(object({{"NextToken", token}})));
  });
}

Result<Value> describe_efs(const Site& site, const std::string& id) {
  return only_one_of(list_efs(site, "DescribeFileSystems", "file-systems", {{"FileSystemId", id}}, "FileSystems"), id);
}

Result<Value> describe_fsx(const Site& site, std::string_view noun, const std::string& id) {
  const Value::Members ids{{fmt::format("{}Ids", noun), list_of(id)}};
  return only_one_of(list_fsx(site, fmt::format("Describe{}s", noun), ids, fmt::format("{}s", noun)), id);
}

Result<Value::List> mount_targets_of(const Site& site, const std::string& id) {
  return list_efs(site, "DescribeMountTargets", "mount-targets", {{"FileSystemId", id}}, "MountTargets");
}

std::string efs_host_name(const Site& site, std::string_view id) {
  return fmt::format("{}.efs.{}.{}", id, site.api->region(), site.api->dns_suffix());
}

Value to_tag_list(const Tags& tags) {
  Value::List list;
  for (const auto& [key, value] : tags) list.emplace_back(Value::Members{{"Key", key}, {"Value", value}});
  return list;
}

Tags from_tag_list(const Value& list) {
  Tags tags;
  for (const Value& tag : list.items()) tags[tag["Key"].text()] = tag["Value"].text();
  return tags;
}

}  // namespace neap::provider::aws
