#include "net/client.h"

#include "net/exchange.h"
#include "net/route.h"
#include "net/wire.h"

namespace neap::net {
namespace {

// Callers tell failures apart by what to do next, so the finer codes of keys and sockets become the documented ones.
std::string public_code(const std::string& code) {
  if (code == "bad_key") return "untrusted";
  return code == "timeout" || code == "untrusted" || code == "bad_message" ? code : "unreachable";
}

}  // namespace

class Client::Connection {
 public:
  explicit Connection(Route route) : route_(std::move(route)) {}

  const std::string& name() const { return route_.name; }

  Result<Response> send(const Request& request, Deadline deadline) {
    const std::string bytes = NEAP_TRY(to_wire(request, route_.host));
    while (true) {
      const bool kept = stream_.has_value();
      if (!kept) stream_.emplace(NEAP_TRY(route_.open(deadline)));
      Exchange exchange(*stream_, deadline);
      auto response = exchange.run(bytes, request.method == "HEAD");
      if (!response || !exchange.reusable()) stream_.reset();
      const bool was_stale = kept && !response && exchange.found_closed(response.error());
      if (!was_stale) return response;
    }
  }

 private:
  Route route_;
  std::optional<Stream> stream_;
};

Client::Client(std::variant<PinnedServer, UnixServer> server)
    : connection_(
          std::make_unique<Connection>(std::visit([](auto& one) { return route_to(std::move(one)); }, server))) {}
Client::Client(Client&&) noexcept = default;
Client& Client::operator=(Client&&) noexcept = default;
Client::~Client() = default;

Result<Response> Client::send(const Request& request, Duration timeout) {
  auto response = connection_->send(request, Deadline(timeout));
  if (response) return response;
  const Error& error = response.error();
  return fail(public_code(error.code), fmt::format("cannot talk to {}: {}", connection_->name(), error.cause),
              error.fix);
}

}  // namespace neap::net
