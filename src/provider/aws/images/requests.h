#pragma once

// The names, marks and requests of an image's resources. Pure.

#include "provider/aws/client/api.h"
#include "provider/images.h"

namespace neap::provider::aws {

namespace mark {
inline constexpr auto image = "neap:image";
inline constexpr auto build = "neap:build";
}  // namespace mark

inline constexpr std::string_view image_bucket_prefix = "neap-image-";

// It ends with the name, as far as a bucket's can.
std::string image_bucket_name(std::string_view account, std::string_view region, const ImageName& name);
// What that ending says, which may not be the name.
ImageName name_in_bucket(std::string_view bucket);

std::string builder_path(std::string_view region, const ImageName& name);
// Of both the role and the profile.
inline constexpr std::string_view builder_identity_prefix = "neap-builder-";

Tags image_marks(Tags tags, const ImageRecord& record);
// The builder reads its store, and writes only its reports.
std::string builder_bucket_policy(std::string_view partition, std::string_view bucket, std::string_view role);
Parameters builder_request(const ImageRecord& record, const std::string& profile, const std::string& user_data);
Parameters capture_request(const ImageRecord& record, const std::string& instance);

}  // namespace neap::provider::aws
