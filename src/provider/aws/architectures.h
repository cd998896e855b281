#pragma once

#include <optional>

#include "provider/aws/client/xml.h"
#include "spec/architecture.h"

namespace neap::provider::aws {

// From an item of DescribeInstanceTypes. None for a Mac.
std::optional<Architecture> architecture_of_type(const Xml& item);
// `image` is an item of DescribeImages.
Error image_mismatch(const Xml& image, std::string_view instance_type, Architecture architecture);

}  // namespace neap::provider::aws
