#include "provider/known_shapes.h"

#include "provider/ec2_shapes.h"
#include "provider/gce_shapes.h"

namespace neap::provider {

std::optional<KnownShape> known_shape(std::string_view instance_type) {
  return instance_type.contains('.') ? ec2_shape(instance_type) : gce_shape(instance_type);
}

}  // namespace neap::provider
