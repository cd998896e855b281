#include "provider/aws/sources.h"

#include "net/download.h"

namespace neap::provider::aws {
namespace {

constexpr std::string_view s3_scheme = "s3://";
constexpr std::string_view web_scheme = "https://";

}  // namespace

bool is_url(std::string_view source) { return source.starts_with(s3_scheme) || source.starts_with(web_scheme); }

Result<std::string> fetch_url(Api& api, const std::string& url) {
  if (url.starts_with(web_scheme)) return net::download(url, 5min);
  const auto slash = url.find('/', s3_scheme.size());
  if (!url.starts_with(s3_scheme) || slash == std::string::npos || slash + 1 == url.size())
    return fail("bad_value", "it is not the address of a file", "write s3://BUCKET/KEY or https://HOST/PATH");
  return NEAP_TRY(
             api.s3({.bucket = url.substr(s3_scheme.size(), slash - s3_scheme.size()), .key = url.substr(slash + 1)}))
      .body;
}

}  // namespace neap::provider::aws
