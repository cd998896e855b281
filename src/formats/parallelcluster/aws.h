#pragma once

#include "formats/parallelcluster/setting.h"
#include "formats/report.h"
#include "spec/spec.h"

namespace neap::formats::parallelcluster {

// Adds what only AWS honours to a spec that was read from the same file, and takes out what AWS does not yet.
void add_aws_settings(const Setting& file, Spec& spec, Report& report);

// Adds those of a list of Key and Value.
// EC2 takes any character in a tag.
enum class TagReach { any_service, ec2 };
Tags with_tags(Tags inherited, const Setting& list, Report& report, TagReach reach = TagReach::any_service);

}  // namespace neap::formats::parallelcluster
