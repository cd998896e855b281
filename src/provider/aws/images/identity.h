#pragma once

// The role and the instance profile of a builder, as far as they are not the user's own.

#include "provider/aws/site.h"
#include "provider/images.h"

namespace neap::provider::aws {

struct BuilderIdentity {
  std::string role;  // both are ARNs
  std::string profile;
};

Result<BuilderIdentity> make_builder_identity(const Site& site, const ImageRecord& record);
Result<std::vector<ImagePart>> find_builder_identities(const Site& site, const ImageName& name);
Result<> remove_builder_identity(const Site& site, const ImagePart& part);

}  // namespace neap::provider::aws
