#include "provider/aws/node/scripts.h"

#include "net/download.h"
#include "protocol/store_documents.h"
#include "provider/aws/client/api.h"
#include "provider/aws/names.h"

namespace neap::provider::aws {
namespace {

constexpr std::string_view s3_scheme = "s3://";

Result<std::string> get_object(const std::string& region, std::string bucket, std::string key) {
  const auto api = NEAP_TRY(Api::open({.region = region}));
  return NEAP_TRY(api->s3({.bucket = std::move(bucket), .key = std::move(key)})).body;
}

Result<std::string> from_store(const Script& script, const ClusterName& cluster, const InstanceIdentity& self) {
  std::string content = NEAP_TRY(
      get_object(self.region, bucket_name(self.account, self.region, cluster), store_key::script(script.digest)));
  if (sha256_hex(content) == script.digest) return content;
  return fail("boot_failed", "its copy in the cluster's bucket has been changed", "run neap up again");
}

Result<std::string> from_source(const std::string& source, const std::string& region) {
  if (source.starts_with("https://")) return net::download(source, 5min);
  const auto slash = source.find('/', s3_scheme.size());
  if (!source.starts_with(s3_scheme) || slash == std::string::npos) {
    return fail("boot_failed", "it is not the address of a file", "write s3://BUCKET/KEY or https://HOST/PATH");
  }
  return get_object(region, source.substr(s3_scheme.size(), slash - s3_scheme.size()), source.substr(slash + 1));
}

std::string fix_for(const Error& error, const Script& script) {
  if (error.code == "AccessDenied" && script.digest.empty()) {
    return "check its address, and let the node's role read it, for example with Iam.S3Access";
  }
  return error.fix.empty() ? "check its address, and that the node's subnet has a route there" : error.fix;
}

}  // namespace

Result<std::string> download_script(const Script& script, const ClusterName& cluster, const InstanceIdentity& self) {
  auto content = script.digest.empty() ? from_source(script.source, self.region) : from_store(script, cluster, self);
  if (content) return content;
  return fail("boot_failed", fmt::format("cannot fetch {}: {}", script.source, content.error().cause),
              fix_for(content.error(), script));
}

}  // namespace neap::provider::aws
