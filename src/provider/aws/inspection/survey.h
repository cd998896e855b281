#pragma once

#include "provider/aws/inspection/facts.h"
#include "provider/aws/site.h"

namespace neap::provider::aws {

// By instance type. One that the region does not have is left out.
Result<std::map<std::string, std::set<std::string>>> zones_offering(const Site& site,
                                                                    const std::set<std::string>& types);

// Asks for all of them at once, as far as one does not need another.
Facts gather_facts(const Site& site, const Spec& spec);

}  // namespace neap::provider::aws
