#include "formats/parallelcluster/aws_services.h"

#include "net/url.h"

namespace neap::formats::parallelcluster {
namespace {

void add_monitoring(const Setting& monitoring, Spec& spec) {
  AwsServices& services = spec.aws.services;
  const Setting logs = monitoring["Logs"]["CloudWatch"];
  services.has_logs = logs["Enabled"].is_true();
  if (services.has_logs) {
    services.log_days = static_cast<int>(logs["RetentionInDays"].integer().value_or(0));
    // Logs that the file never asked for must not outlive the cluster.
    services.keeps_logs = logs.is_set() && logs["DeletionPolicy"].text() == "Retain";
  }
  services.has_alarms = monitoring["Alarms"]["Enabled"].is_true();
  services.has_dashboard = monitoring["Dashboards"]["CloudWatch"]["Enabled"].is_true();
  spec.keeps_whole_logs = !monitoring["Logs"]["Rotation"]["Enabled"].is_true();
}

void add_dns(const Setting& dns, AwsServices& services, Report& report) {
  const Setting zone = dns["HostedZoneId"];
  services.has_dns = !dns["DisableManagedDns"].is_true();
  if (services.has_dns) {
    services.own_zone = zone.text().value_or("");
  } else if (zone.is_set()) {
    report.warning(zone.position(), {"no_effect", fmt::format("{} has no effect with DisableManagedDns", zone.path()),
                                     "remove one of the two"});
  }
}

std::string read_proxy(const Setting& owner, Report& report) {
  const Setting address = owner["Networking"]["Proxy"]["HttpProxyAddress"];
  std::string text = address.text().value_or("");
  if (text.empty()) return "";
  if (text.starts_with("https://")) {
    report.warning(address.value_position(),
                   {"unsupported", fmt::format("{}: neap cannot speak TLS to a proxy", address.path()),
                    "write http://HOST:PORT, which most proxies expect; what passes through is still encrypted"});
    return "";
  }
  if (!text.contains("://")) text.insert(0, "http://");
  const auto url = net::parse_url(text);
  if (!url) {
    report.error(address.value_position(), {"bad_value", fmt::format("{} is not a proxy's address", address.path()),
                                            "write it like http://10.0.0.10:3128"});
  } else if (!url->login.empty()) {
    report.warning(address.value_position(),
                   {"exposed_secret", fmt::format("{} holds a login, which the nodes' users can read", address.path()),
                    "have the proxy admit the cluster's subnets instead"});
  }
  return text;
}

void add_proxies(const Setting& file, Spec& spec, Report& report) {
  spec.head.aws.proxy = read_proxy(file["HeadNode"], report);
  auto pool = spec.login_pools.begin();
  for (const Setting& item : file["LoginNodes"]["Pools"].items()) pool++->machine.aws.proxy = read_proxy(item, report);
  auto partition = spec.scheduling.partitions.begin();
  for (const Setting& queue : file["Scheduling"]["SlurmQueues"].items()) {
    const std::string proxy = read_proxy(queue, report);
    for (Nodeset& nodeset : partition++->nodesets) nodeset.machine.aws.proxy = proxy;
  }
}

void add_archive(const Setting& bucket, AwsServices& services, Report& report) {
  services.archive = bucket.text().value_or("");
  if (services.archive.empty()) return;
  report.note(bucket.position(),
              {"own_store",
               "CustomS3Bucket gets a copy of the configuration; the status and the lease still need a bucket of "
               "neap's own",
               "nothing, if you may create buckets"});
}

void add_image_filters(const Setting& filters, AwsSettings& aws) {
  if (filters["Owner"].text() != "amazon") aws.image_owner = filters["Owner"].text().value_or("");
  for (const Setting& tag : filters["Tags"].items())
    aws.image_tags[tag["Key"].text().value_or("")] = tag["Value"].text().value_or("");
}

}  // namespace

void add_aws_services(const Setting& file, Spec& spec, Report& report) {
  AwsSettings& aws = spec.aws;
  add_monitoring(file["Monitoring"], spec);
  add_dns(file["Scheduling"]["SlurmSettings"]["Dns"], aws.services, report);
  aws.services.has_balancers = !spec.login_pools.empty();
  add_proxies(file, spec, report);
  add_archive(file["CustomS3Bucket"], aws.services, report);
  add_image_filters(file["DevSettings"]["AmiSearchFilters"], aws);
  const std::string prefix = file["Iam"]["ResourcePrefix"].text().value_or("");
  const std::size_t slash = prefix.rfind('/');
  aws.iam_name_prefix = prefix.substr(slash + 1);
  if (slash != std::string::npos) aws.iam_path_prefix = prefix.substr(0, slash);
}

}  // namespace neap::formats::parallelcluster
