#pragma once

// The pcluster verbs about images.

#include "cli/pcluster/request.h"

namespace neap::cli::pcluster {

Result<Reply> list_custom_images(const Request& request);
Result<Reply> build_custom_image(const Request& request);
Result<Reply> describe_custom_image(const Request& request);
Result<Reply> delete_custom_image(const Request& request);
Result<Reply> list_image_log_streams(const Request& request);
Result<Reply> get_image_log_events(const Request& request);
Result<Reply> get_image_stack_events(const Request& request);
Result<Reply> export_image_logs(const Request& request);
Result<Reply> list_official_images(const Request& request);

}  // namespace neap::cli::pcluster
