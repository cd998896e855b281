#include "provider/aws/inspection/inspection.h"

#include "base/parallel.h"
#include "base/text.h"
#include "provider/aws/capacity/resolve.h"
#include "provider/aws/client/haste.h"
#include "provider/aws/inspection/capacity.h"
#include "provider/aws/inspection/firewalls.h"
#include "provider/aws/inspection/permissions.h"
#include "provider/aws/inspection/reach.h"
#include "provider/aws/inspection/survey.h"

namespace neap::provider::aws {
namespace {

// FSx looks for them only when it makes the file system, and after that its links. To be denied is to exist.
std::vector<Finding> check_linked_buckets(const Site& site, const Spec& spec) {
  std::vector<Finding> findings;
  for (const Mount& mount : spec.mounts) {
    const AwsLustre& lustre = mount.aws_store.lustre;
    std::set paths{lustre.import_path, lustre.export_path};
    for (const AwsRepository& link : lustre.repositories) paths.insert(link.bucket_path);
    for (const std::string& path : paths) {
      if (!path.starts_with("s3://")) continue;
      const std::string bucket(split(path, '/')[2]);
      if (!failed_with(site.api->s3({.bucket = bucket, .query = {{"list-type", "2"}, {"max-keys", "1"}}}),
                       {"NoSuchBucket"}))
        continue;
      findings.push_back(
          {"not_found", Severity::error,
           fmt::format("the storage {} is linked to {}, but there is no bucket {}", mount.name, path, bucket),
           "check its name, or make it"});
    }
  }
  return findings;
}

}  // namespace

std::vector<Finding> inspect_account(const Site& site, Spec spec, const std::vector<Endpoint>& endpoints) {
  spec.aws.region = site.api->region();
  spec.aws.account = site.account;
  spec.aws.partition = site.api->partition();
  std::vector<Finding> findings;
  Facts facts;
  Result<std::vector<Finding>> of_efa;
  std::vector<Finding> of_buckets;
  Spec with_cards = spec;
  std::ignore = for_each_in_parallel(5, [&](std::size_t part) {
    const client::Haste haste;
    if (part == 0) findings = check_permissions(site, spec);
    if (part == 1) facts = gather_facts(site, spec);
    if (part == 2) of_efa = inspect_efa(site, spec);
    if (part == 3) std::ignore = resolve_hardware(site, with_cards);  // resolving the spec reports its failure
    if (part == 4) of_buckets = check_linked_buckets(site, spec);
    return Result<>{};
  });
  if (!of_efa) of_efa = std::vector{unchecked("EFA", of_efa.error())};
  std::ranges::move(*of_efa, std::back_inserter(findings));
  std::ranges::move(of_buckets, std::back_inserter(findings));
  for (const auto check :
       {check_offerings, check_addresses, check_vcpu_quotas, check_group_counts, check_head_ports, check_storage_ports})
    std::ranges::move(check(spec, facts), std::back_inserter(findings));
  std::ranges::move(check_reach(with_cards, endpoints, facts), std::back_inserter(findings));
  return findings;
}

}  // namespace neap::provider::aws
