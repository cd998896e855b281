#include "provider/aws/client/endpoints.h"

#include <algorithm>
#include <cctype>

#include "net/encoding.h"
#include "provider/aws/client/lookup.h"
#include "provider/aws/client/partitions.h"

namespace neap::provider::aws::client {
namespace {

struct Override {
  std::string origin;  // for messages
  std::string url;
};

bool is_dns_label(std::string_view text) {
  return !text.empty() && text.size() <= 63 && !text.starts_with('-') && !text.ends_with('-') &&
         text.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") == std::string_view::npos;
}

std::string upper_case(std::string text) {
  for (char& c : text) c = static_cast<char>(std::toupper(static_cast<unsigned char>(c)));
  return text;
}

std::optional<Override> find_override(const Settings& settings, const std::string& service) {
  if (settings.is_on("AWS_IGNORE_CONFIGURED_ENDPOINT_URLS", "ignore_configured_endpoint_urls")) return std::nullopt;
  const std::string variable = "AWS_ENDPOINT_URL_" + upper_case(service);
  const auto section = settings.services.find(settings.in_profile("services"));
  const Override candidates[] = {
      {variable, settings.variable(variable)},
      {"AWS_ENDPOINT_URL", settings.variable("AWS_ENDPOINT_URL")},
      {"the profile's services section",
       section == settings.services.end() ? "" : value_in(section->second, service + ".endpoint_url")},
      {"the profile's endpoint_url", settings.in_profile("endpoint_url")},
  };
  for (const Override& candidate : candidates) {
    if (!candidate.url.empty()) return candidate;
  }
  return std::nullopt;
}

Result<net::Url> url_of(const Override& chosen) {
  auto url = net::parse_url(chosen.url);
  if (!url) return fail("bad_endpoint", fmt::format("in {}, {}", chosen.origin, url.error().cause), url.error().fix);
  url->target = url->target.substr(0, url->target.find('?'));
  url->target.erase(url->target.find_last_not_of('/') + 1);
  return url;
}

// Three regions serve the prices of all.
std::string_view pricing_region(std::string_view region) {
  return region.starts_with("eu-") ? "eu-central-1" : region.starts_with("ap-") ? "ap-south-1" : "us-east-1";
}

}  // namespace

ServiceFacts facts_of(ApiService service) {
  switch (service) {
    case ApiService::ec2: return {"ec2", "2016-11-15"};
    case ApiService::elb: return {"elasticloadbalancing", "2015-12-01", "elastic_load_balancing_v2"};
    case ApiService::route53: return {"route53", "2013-04-01", "route_53"};
    case ApiService::logs: return {"logs", "Logs_20140328", "cloudwatch_logs"};
    case ApiService::cloudwatch: return {"monitoring", "2010-08-01", "cloudwatch"};
    case ApiService::iam: return {"iam", "2010-05-08"};
    case ApiService::cloudformation: return {"cloudformation", "2010-05-15"};
    case ApiService::quotas: return {"servicequotas", "ServiceQuotasV20190624", "service_quotas"};
    case ApiService::pricing: return {"pricing", "AWSPriceListService"};
    case ApiService::imagebuilder: return {"imagebuilder", ""};
    case ApiService::sts: return {"sts", "2011-06-15"};
    case ApiService::s3: return {"s3", ""};
    case ApiService::efs: return {"elasticfilesystem", "2015-02-01", "efs"};
    case ApiService::fsx: return {"fsx", "AWSSimbaAPIService_v20180301"};
    case ApiService::secrets: return {"secretsmanager", "secretsmanager", "secrets_manager"};
    case ApiService::ssm: return {"ssm", "AmazonSSM"};
  }
  std::unreachable();
}

bool is_region_name(std::string_view text) { return is_dns_label(text); }

std::string public_host(ApiService service, std::string_view region, bool fips) {
  const Partition& partition = partition_of(region);
  std::string host =
      fmt::format("{}.{}", facts_of(service).name, service == ApiService::pricing ? pricing_region(region) : region);
  if (service == ApiService::iam) host = partition.iam_host;
  if (service == ApiService::route53) host = partition.dns_host;
  if (fips && (service == ApiService::s3 || !partition.always_fips))
    host.insert(facts_of(service).name.size(), "-fips");
  if (service == ApiService::pricing) host.insert(0, "api.");
  return fmt::format("{}.{}", host, partition.dns_suffix);
}

Result<Endpoint> endpoint_for(const Settings& settings, ApiService service, const std::string& region,
                              const std::string& bucket) {
  if (!is_region_name(region)) {
    return fail("no_region", fmt::format("'{}' is not the name of an AWS region", region), "write it like eu-west-1");
  }
  const std::string name(facts_of(service).name);
  const std::string_view setting = facts_of(service).setting;
  const auto chosen = find_override(settings, setting.empty() ? name : std::string(setting));
  const bool fips = settings.is_on("AWS_USE_FIPS_ENDPOINT", "use_fips_endpoint");
  net::Url url =
      chosen ? NEAP_TRY(url_of(*chosen)) : net::Url{.host = public_host(service, region, fips), .target = ""};
  // S3's wildcard certificate covers no name with a dot in it.
  if (!chosen && is_dns_label(bucket)) {
    url.host.insert(0, bucket + ".");
  } else if (!bucket.empty()) {
    url.target += "/" + net::url_encode(bucket);
  }
  std::string signing_region = region;
  if (service == ApiService::iam) signing_region = partition_of(region).iam_region;
  if (service == ApiService::route53) signing_region = partition_of(region).dns_region;
  if (service == ApiService::pricing) signing_region = pricing_region(region);
  return Endpoint{.url = std::move(url), .scope = {.region = signing_region, .service = name}};
}

}  // namespace neap::provider::aws::client
