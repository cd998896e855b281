#include "provider/aws/inspection/inspection.h"

#include "base/parallel.h"
#include "provider/aws/client/haste.h"
#include "provider/aws/inspection/capacity.h"
#include "provider/aws/inspection/firewalls.h"
#include "provider/aws/inspection/permissions.h"
#include "provider/aws/inspection/reach.h"
#include "provider/aws/inspection/survey.h"

namespace neap::provider::aws {

std::vector<Finding> inspect_account(const Site& site, Spec spec, const std::vector<Endpoint>& endpoints) {
  spec.aws.region = site.api->region();
  spec.aws.account = site.account;
  spec.aws.partition = site.api->partition();
  std::vector<Finding> findings;
  Facts facts;
  std::ignore = for_each_in_parallel(2, [&](std::size_t half) {
    const client::Haste haste;
    if (half == 0) findings = check_permissions(site, spec);
    if (half == 1) facts = gather_facts(site, spec);
    return Result<>{};
  });
  for (const auto check : {check_offerings, check_addresses, check_vcpu_quotas, check_head_ports, check_storage_ports})
    std::ranges::move(check(spec, facts), std::back_inserter(findings));
  std::ranges::move(check_reach(spec, endpoints, facts), std::back_inserter(findings));
  return findings;
}

}  // namespace neap::provider::aws
