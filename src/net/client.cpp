#include "net/client.h"

#include "net/route.h"
#include "net/wire.h"

namespace neap::net {
namespace {

constexpr std::size_t reply_limit_mib = 256;

Failure bad_reply(std::string cause) {
  return fail("bad_message", std::move(cause), "check that the address belongs to the right server");
}

// One request and its response, on a stream that is already open.
class Exchange {
 public:
  Exchange(Stream& stream, Deadline deadline) : stream_(stream), deadline_(deadline) {}

  Result<Response> run(std::string_view request, bool head_only) {
    // A server that refuses a request may hang up before it has all of it. Its reason can still be read.
    const bool written = write(request);
    while (true) {
      Response response = NEAP_TRY(read(head_only));
      reusable_ = reusable_ && written;
      if (response.status >= 200) return response;
    }
  }

  bool heard_anything() const { return heard_anything_; }
  bool reusable() const { return reusable_; }

 private:
  bool write(std::string_view bytes) {
    while (!bytes.empty()) {
      if (drive(stream_, [&] { return stream_.write(bytes); }, deadline_) != Progress::made) return false;
    }
    return true;
  }

  Result<Response> read(bool head_only) {
    Parser<Response> parser(reply_limit_mib << 20);
    if (head_only) parser.expect_no_body();
    Parsed parsed = parser.feed(unparsed_);
    for (Progress progress = Progress::made; parsed == Parsed::incomplete && progress != Progress::ended;) {
      progress = NEAP_TRY(drive(stream_, [&] { return stream_.read(unparsed_); }, deadline_));
      heard_anything_ = heard_anything_ || !unparsed_.empty();
      parsed = progress == Progress::ended ? parser.finish() : parser.feed(unparsed_);
    }
    switch (parsed) {
      case Parsed::complete: reusable_ = parser.keep_alive() && unparsed_.empty(); return parser.take();
      case Parsed::incomplete: return fail("unreachable", "it hung up", "check the server's log, then try again");
      case Parsed::malformed: return bad_reply("its reply is not HTTP");
      case Parsed::head_too_large: return bad_reply("its reply's headers are too large");
      case Parsed::body_too_large: return bad_reply(fmt::format("its reply exceeds {} MiB", reply_limit_mib));
    }
    std::unreachable();
  }

  Stream& stream_;
  Deadline deadline_;
  std::string unparsed_;
  bool heard_anything_ = false;
  bool reusable_ = false;
};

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
      const bool was_stale = kept && !response && response.error().code == "unreachable" && !exchange.heard_anything();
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
