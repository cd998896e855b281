#include "provider/gcp/client/metadata.h"

#include "base/process.h"

namespace neap::provider::gcp {

Result<std::string> Metadata::get(std::string_view path) {
  // By its address, which needs no resolver.
  const std::string host = environment_variable("GCE_METADATA_HOST")
                               .value_or(environment_variable("GCE_METADATA_ROOT").value_or("169.254.169.254"));
  const auto url = net::parse_url(fmt::format("http://{}/computeMetadata/v1/{}", host, path));
  if (!url) return fail("bad_url", fmt::format("GCE_METADATA_HOST is {}, which is no host", host), "write HOST:PORT");
  auto reply = NEAP_TRY(
      client_.send(*url, {.method = "GET", .target = url->target, .headers = {{"metadata-flavor", "Google"}}}));
  // Other clouds have a server at that address too.
  if (reply.headers["metadata-flavor"] != "Google")
    return fail("unreachable", fmt::format("{} is not Google's metadata server", host));
  if (reply.status == 200) return std::move(reply.body);
  return fail("no_metadata", fmt::format("the metadata server answered {} for {}", reply.status, path),
              "check that the VM has a service account");
}

}  // namespace neap::provider::gcp
