#include "net/route.h"

#include <poll.h>

#include "net/socket.h"
#include "net/tls.h"

namespace neap::net {
namespace {

Result<Stream> open_pinned(const PinnedServer& server, Deadline deadline) {
  const auto context = NEAP_TRY(pinned_context(server.fingerprint, server.identity));
  const SourcePort source = server.from_privileged_port ? SourcePort::privileged : SourcePort::any;
  Stream stream(NEAP_TRY(connect_tcp(server.address, server.port, source, deadline)));
  NEAP_TRY(stream.start_tls(context.get()));
  NEAP_TRY(shake_hands(stream, deadline));
  return stream;
}

Result<Stream> open_unix(const UnixServer& server, Deadline deadline) {
  return Stream(NEAP_TRY(connect_unix(server.socket, deadline)));
}

}  // namespace

Route route_to(PinnedServer server) {
  const std::string name = fmt::format("{}:{}", server.address, server.port);
  return {.name = name, .host = name, .open = std::bind_front(open_pinned, std::move(server))};
}

Route route_to(UnixServer server) {
  return {.name = server.socket, .host = "localhost", .open = std::bind_front(open_unix, std::move(server))};
}

Result<Progress> drive(const Stream& stream, const std::function<Result<Progress>()>& call, Deadline deadline) {
  while (!deadline.passed()) {
    const Progress progress = NEAP_TRY(call());
    if (progress == Progress::made || progress == Progress::ended) return progress;
    NEAP_TRY(await_socket(stream.fd(), progress == Progress::needs_readable ? POLLIN : POLLOUT, deadline));
  }
  return timed_out();
}

Result<> shake_hands(Stream& stream, Deadline deadline) {
  const Progress progress = NEAP_TRY(drive(stream, [&] { return stream.handshake(); }, deadline));
  if (progress == Progress::ended) return fail("unreachable", "it hung up during the TLS handshake", "try again");
  return {};
}

}  // namespace neap::net
