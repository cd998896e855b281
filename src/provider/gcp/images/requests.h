#pragma once

// The names, marks and bodies of an image's resources. Pure.

#include "provider/cloud/value.h"
#include "provider/images.h"

namespace neap::provider::gcp {

namespace label {
inline constexpr auto image = "neap-image";
inline constexpr auto build = "neap-build";
}  // namespace label

inline constexpr std::string_view image_bucket_prefix = "neap-image-";
// Of the VM, its disk and its account; the token follows.
inline constexpr std::string_view builder_prefix = "neap-builder-";

std::string image_bucket_name(std::string_view project, const ImageName& name);
// An account takes no labels.
std::string builder_description(const ImageName& name);
std::string builder_account(const ImageRecord& record);
std::string builder_link(const ImageRecord& record, std::string_view collection);

Value image_bucket_body(const ImageRecord& record);
// The builder reads its store, and writes only its reports.
Value builder_bindings(const ImageRecord& record);
Value builder_body(const ImageRecord& record, std::string startup_script);
Value image_body(const ImageRecord& record);

}  // namespace neap::provider::gcp
