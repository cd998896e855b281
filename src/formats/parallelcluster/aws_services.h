#pragma once

#include "formats/parallelcluster/setting.h"
#include "formats/report.h"
#include "spec/spec.h"

namespace neap::formats::parallelcluster {

// What surrounds the nodes: DNS, CloudWatch, load balancers, proxies, and where IAM's names and the image come from.
void add_aws_services(const Setting& file, Spec& spec, Report& report);

}  // namespace neap::formats::parallelcluster
