#include "net/web_route.h"

#include "net/encoding.h"
#include "net/exchange.h"
#include "net/route.h"
#include "net/socket.h"
#include "net/tls.h"
#include "net/wire.h"

namespace neap::net {
namespace {

Result<> open_tunnel(Stream& stream, const Url& url, const Url& proxy, Deadline deadline) {
  Request request{.method = "CONNECT", .target = url.host_and_port()};
  if (!proxy.login.empty()) request.headers["proxy-authorization"] = basic_authorization(proxy);
  const std::string bytes = NEAP_TRY(to_wire(request, request.target));
  const int status = NEAP_TRY(Exchange(stream, deadline).run(bytes, true)).status;
  if (status / 100 == 2) return {};
  return fail(status >= 500 ? "unreachable" : "bad_proxy", fmt::format("the proxy answered with status {}", status),
              status == 407 ? "put a valid login into https_proxy: http://user:password@host:port"
                            : "have the proxy allow that host, or add the host to no_proxy");
}

}  // namespace

Result<Stream> open_stream(const Url& url, const std::optional<Url>& proxy, const Path& ca_bundle, Deadline deadline) {
  const Url& first_hop = proxy ? *proxy : url;
  Stream stream(NEAP_TRY(connect_by_name(first_hop.host, first_hop.port, deadline)));
  if (!url.secure) return stream;
  if (proxy) NEAP_TRY(open_tunnel(stream, url, *proxy, deadline));
  NEAP_TRY(stream.start_tls(NEAP_TRY(public_context(ca_bundle))));
  NEAP_TRY(stream.expect_host(url.host));
  NEAP_TRY(shake_hands(stream, deadline));
  return stream;
}

std::string basic_authorization(const Url& url) { return "Basic " + base64_encode(url.login); }

}  // namespace neap::net
