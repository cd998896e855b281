#include "provider/aws/architectures.h"

#include <algorithm>

namespace neap::provider::aws {

std::optional<Architecture> architecture_of_type(const Xml& item) {
  for (const Architecture each : all_architectures) {
    if (std::ranges::count(item["processorInfo"]["supportedArchitectures"].children, name_of(each), &Xml::text) > 0)
      return each;
  }
  return std::nullopt;
}

Error image_mismatch(const Xml& image, std::string_view instance_type, Architecture architecture) {
  return {"wrong_architecture",
          fmt::format("the image {} is for {}, and cannot boot on {}, which is {}", image["imageId"].text,
                      image["architecture"].text, instance_type, name_of(architecture)),
          fmt::format("give these nodes an Image.CustomAmi for {}, or an {} instance type", name_of(architecture),
                      image["architecture"].text)};
}

}  // namespace neap::provider::aws
