#include "provider/aws/node/scripts.h"

#include "protocol/store_documents.h"
#include "provider/aws/client/api.h"
#include "provider/aws/names.h"
#include "provider/aws/sources.h"

namespace neap::provider::aws {
namespace {

Result<std::string> fetch(const Script& script, const ClusterName& cluster, const InstanceIdentity& self) {
  const auto api = NEAP_TRY(Api::open({.region = self.region}));
  if (script.digest.empty()) return fetch_url(*api, script.source);
  std::string content = NEAP_TRY(api->s3({.bucket = bucket_name(self.account, self.region, cluster),
                                          .key = store_key::script(script.digest)}))
                            .body;
  if (sha256_hex(content) == script.digest) return content;
  return fail("boot_failed", "its copy in the cluster's bucket has been changed", "run neap up again");
}

std::string fix_for(const Error& error, const Script& script) {
  if (error.code == "AccessDenied" && script.digest.empty()) {
    return "check its address, and let the node's role read it, for example with Iam.S3Access";
  }
  return error.fix.empty() ? "check its address, and that the node's subnet has a route there" : error.fix;
}

}  // namespace

Result<std::string> download_script(const Script& script, const ClusterName& cluster, const InstanceIdentity& self) {
  auto content = fetch(script, cluster, self);
  if (content) return content;
  return fail("boot_failed", fmt::format("cannot fetch {}: {}", script.source, content.error().cause),
              fix_for(content.error(), script));
}

}  // namespace neap::provider::aws
