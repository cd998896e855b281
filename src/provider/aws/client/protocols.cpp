#include "provider/aws/client/protocols.h"

#include <openssl/evp.h>

#include <array>
#include <stdexcept>

#include "base/text.h"
#include "net/encoding.h"
#include "provider/aws/client/endpoints.h"

namespace neap::provider::aws::client {
namespace {

std::string action_name(ApiService service, std::string_view action) {
  return fmt::format("{}:{}", service == ApiService::cloudwatch ? "cloudwatch" : facts_of(service).name, action);
}

std::string md5(std::string_view bytes) {
  std::array<unsigned char, 16> sum{};
  if (EVP_Digest(bytes.data(), bytes.size(), sum.data(), nullptr, EVP_md5(), nullptr) != 1) {
    throw std::runtime_error("OpenSSL has no MD5");
  }
  return {sum.begin(), sum.end()};
}

// "PUT s3://bucket?policy".
std::string s3_action(const S3Request& request) {
  if (request.bucket.empty()) return "s3:ListAllMyBuckets";
  std::string action = fmt::format("{} s3://{}", request.method, request.bucket);
  if (!request.key.empty()) action += "/" + request.key;
  for (const auto& [name, value] : request.query) {
    if (value.empty() && name != "prefix") return fmt::format("{}?{}", action, name);
  }
  return action;
}

}  // namespace

Call query_call(ApiService service, const std::string& region, std::string_view action, Parameters parameters,
                Repeat repeat) {
  parameters["Action"] = action;
  parameters["Version"] = facts_of(service).version;
  return {.service = service,
          .action = action_name(service, action),
          .region = region,
          .request = {.target = "/",
                      .headers = {{"content-type", "application/x-www-form-urlencoded; charset=utf-8"}},
                      .body = form_of(parameters)},
          .repeat = repeat,
          .allowance = service == ApiService::ec2 ? std::optional(ec2_allowance(action, parameters)) : std::nullopt};
}

Result<Xml> query_result(ApiService service, std::string_view action, std::string_view body) {
  auto root = parse_xml(trim(body));
  // Someone else's page must not pass for an empty listing.
  if (!root || !root->name.ends_with("Response")) {
    return fail("unknown_outcome",
                fmt::format("{} failed: {}", action_name(service, action),
                            root ? "the reply is not one of AWS's" : root.error().cause),
                "check that the endpoint and any proxy lead to AWS");
  }
  if (service == ApiService::ec2) return root;
  return (*root)[fmt::format("{}Result", action)];
}

Parameters next_page(const Xml& result) {
  for (const std::string_view name : {"nextToken", "NextToken"}) {
    if (!trim(result[name].text).empty()) return {{"NextToken", result[name].text}};
  }
  if (!trim(result["NextMarker"].text).empty()) return {{"Marker", result["NextMarker"].text}};
  if (trim(result["IsTruncated"].text) == "true") return {{"Marker", result["Marker"].text}};
  return {};
}

Call json_call(ApiService service, const std::string& region, std::string_view operation, std::string body) {
  return {.service = service,
          .action = action_name(service, operation),
          .region = region,
          .request = {.target = "/",
                      .headers = {{"content-type", "application/x-amz-json-1.1"},
                                  {"x-amz-target", fmt::format("{}.{}", facts_of(service).version, operation)}},
                      .body = std::move(body)}};
}

Call rest_call(ApiService service, const std::string& region, std::string_view operation, std::string_view method,
               std::string_view target, std::string body) {
  net::Headers headers;
  if (!body.empty()) headers["content-type"] = service == ApiService::route53 ? "application/xml" : "application/json";
  const std::string_view version = facts_of(service).version;
  return {.service = service,
          .action = action_name(service, operation),
          .region = region,
          .request = {.method = std::string(method),
                      .target = version.empty() ? fmt::format("/{}", target) : fmt::format("/{}/{}", version, target),
                      .headers = std::move(headers),
                      .body = std::move(body)}};
}

Call s3_call(const std::string& region, const S3Request& request) {
  const bool is_object_data = !request.key.empty() && request.query.empty();
  net::Headers headers;
  for (const auto& [name, value] : request.headers) headers[lower_case(name)] = value;
  // S3 demands it for every configuration and for DeleteObjects.
  if (!request.body.empty() && !is_object_data) headers.emplace("content-md5", net::base64_encode(md5(request.body)));
  return {.service = ApiService::s3,
          .action = s3_action(request),
          .region = region,
          .bucket = request.bucket,
          .request = {.method = request.method,
                      .target = target_of(request.key.empty() ? "" : "/" + request.key, request.query),
                      .headers = std::move(headers),
                      .body = request.body},
          // An object's content may look like anything.
          .success_may_hold_error = request.method != "GET" || request.key.empty()};
}

}  // namespace neap::provider::aws::client
