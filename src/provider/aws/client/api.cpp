#include "provider/aws/client/api.h"

#include <algorithm>
#include <set>

#include "base/text.h"
#include "provider/aws/client/credential_fetch.h"
#include "provider/aws/client/endpoints.h"
#include "provider/aws/client/lookup.h"
#include "provider/aws/client/metadata.h"
#include "provider/aws/client/partitions.h"
#include "provider/aws/client/protocols.h"

namespace neap::provider::aws {
namespace {

using namespace client;

Result<std::string> choose_region(const ApiOptions& options, const Settings& settings) {
  for (const std::string& region :
       {options.region, settings.variable("AWS_REGION"), settings.value("AWS_DEFAULT_REGION", "region")}) {
    if (!region.empty()) return region;
  }
  const auto placed = Metadata().get("meta-data/placement/region");
  if (placed && *placed) return std::string(trim(**placed));
  return fail("no_region",
              fmt::format("no AWS region is set in AWS_REGION or the profile '{}'", settings.profile_name()),
              "set AWS_REGION, for example to eu-west-1");
}

class Client final : public Api {
 public:
  Client(Settings settings, std::string region) : region_(std::move(region)), transport_(std::move(settings)) {}

  const std::string& region() const override { return region_; }
  std::string_view partition() const override { return partition_of(region_).name; }
  std::string_view dns_suffix() const override { return partition_of(region_).dns_suffix; }
  std::string public_endpoint(ApiService service) const override { return "https://" + public_host(service, region_); }

  Result<Xml> call(ApiService service, std::string_view action, const Parameters& parameters, Repeat repeat) override {
    Call query = query_call(service, region_, action, parameters, repeat);
    const net::Response response = NEAP_TRY(transport_.send(query, &credentials_));
    return query_result(service, action, response.body);
  }

  Result<std::vector<Xml>> call_for_all(ApiService service, std::string_view action, const Parameters& parameters,
                                        std::string_view list) override {
    std::vector<Xml> items;
    std::set<Parameters> seen;
    for (Parameters position; seen.insert(position).second;) {
      position.insert(parameters.begin(), parameters.end());
      Xml page = NEAP_TRY(call(service, action, position, Repeat::safely));
      if (const auto found = std::ranges::find(page.children, list, &Xml::name); found != page.children.end()) {
        std::ranges::move(found->children, std::back_inserter(items));
      }
      position = next_page(page);
      if (position.empty()) return items;
    }
    return fail("unknown_outcome", fmt::format("the pages of {} go round in a circle", action), "try again");
  }

  Result<std::string> call_json(ApiService service, std::string_view operation, const std::string& body) override {
    Call json = json_call(service, region_, operation, body);
    return NEAP_TRY(transport_.send(json, &credentials_)).body;
  }

  Result<std::string> call_rest(ApiService service, std::string_view operation, std::string_view method,
                                std::string_view target, const std::string& body) override {
    Call rest = rest_call(service, region_, operation, method, target, body);
    return NEAP_TRY(transport_.send(rest, &credentials_)).body;
  }

  Result<net::Response> s3(const S3Request& request) override {
    const std::string expected = request.region.empty() ? region_of(request.bucket) : request.region;
    Call rest = s3_call(expected, request);
    auto response = transport_.send(rest, &credentials_);
    const bool removed = request.method == "DELETE" && request.key.empty() && request.query.empty();
    const std::lock_guard lock(mutex_);
    if (rest.region != expected) bucket_regions_[request.bucket] = rest.region;
    if (removed) bucket_regions_.erase(request.bucket);
    return response;
  }

 private:
  std::string region_of(const std::string& bucket) {
    const std::lock_guard lock(mutex_);
    const std::string learnt = value_in(bucket_regions_, bucket);
    return learnt.empty() ? region_ : learnt;
  }

  const std::string region_;
  Transport transport_;
  CredentialCache credentials_{[this] { return fetch_credentials(transport_, region_); }};
  std::mutex mutex_;
  std::map<std::string, std::string> bucket_regions_;  // from redirects
};

}  // namespace

Result<std::shared_ptr<Api>> Api::open(const ApiOptions& options) {
  Settings settings = NEAP_TRY(load_settings());
  std::string region = NEAP_TRY(choose_region(options, settings));
  for (const auto service : {ApiService::ec2, ApiService::iam, ApiService::sts, ApiService::s3, ApiService::ssm}) {
    NEAP_TRY(endpoint_for(settings, service, region));
  }
  return std::make_shared<Client>(std::move(settings), std::move(region));
}

}  // namespace neap::provider::aws
