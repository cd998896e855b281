#include "provider/aws/inspection/inspection.h"

#include "base/parallel.h"
#include "provider/aws/capacity/resolve.h"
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
  Result<std::vector<Finding>> of_efa;
  Spec with_cards = spec;
  std::ignore = for_each_in_parallel(4, [&](std::size_t part) {
    const client::Haste haste;
    if (part == 0) findings = check_permissions(site, spec);
    if (part == 1) facts = gather_facts(site, spec);
    if (part == 2) of_efa = inspect_efa(site, spec);
    if (part == 3) std::ignore = resolve_hardware(site, with_cards);  // resolving the spec reports its failure
    return Result<>{};
  });
  if (!of_efa) of_efa = std::vector{unchecked("EFA", of_efa.error())};
  std::ranges::move(*of_efa, std::back_inserter(findings));
  for (const auto check : {check_offerings, check_addresses, check_vcpu_quotas, check_head_ports, check_storage_ports})
    std::ranges::move(check(spec, facts), std::back_inserter(findings));
  std::ranges::move(check_reach(with_cards, endpoints, facts), std::back_inserter(findings));
  return findings;
}

}  // namespace neap::provider::aws
