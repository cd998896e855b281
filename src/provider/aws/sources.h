#pragma once

#include "provider/aws/client/api.h"

namespace neap::provider::aws {

bool is_url(std::string_view source);
// The content at an s3:// or https:// URL, with this process's credentials.
Result<std::string> fetch_url(Api& api, const std::string& url);

}  // namespace neap::provider::aws
