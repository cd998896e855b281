#include "net/web_client.h"

#include <algorithm>
#include <list>
#include <mutex>

#include "net/exchange.h"
#include "net/web_route.h"
#include "net/wire.h"

namespace neap::net {
namespace {

// Servers drop idle connections soon, and firewalls do so without a word.
constexpr Duration longest_idle = 15s;
constexpr std::size_t most_kept = 64;

Result<std::string> request_bytes(const Url& server, const std::optional<Url>& proxy, Request request) {
  if (proxy && !server.secure) {
    request.target.insert(0, server.origin());
    if (!proxy->login.empty()) request.headers["proxy-authorization"] = basic_authorization(*proxy);
  }
  return to_wire(request, server.authority());
}

std::string code_before_sending(const std::string& code) {
  return code == "untrusted" || code == "bad_proxy" || code == "bad_ca_bundle" ? code : "unreachable";
}

std::string code_after_sending(const std::string& code) { return code == "bad_message" ? "bad_reply" : "no_reply"; }

Failure naming(const Url& server, const std::optional<Url>& proxy, std::string code, const Error& error) {
  const std::string way = proxy ? " through the proxy " + proxy->host_and_port() : "";
  return fail(std::move(code), fmt::format("cannot talk to {}{}: {}", server.origin(), way, error.cause), error.fix);
}

}  // namespace

class WebClient::Pool {
 public:
  std::optional<Stream> take(const std::string& origin) {
    const std::lock_guard lock(mutex_);
    kept_.remove_if([](const Kept& kept) { return kept.expiry.passed(); });
    const auto newest = std::ranges::find(kept_, origin, &Kept::origin);
    if (newest == kept_.end()) return std::nullopt;
    Stream stream = std::move(newest->stream);
    kept_.erase(newest);
    // Whatever a server says unasked is a goodbye.
    if (wait_readable(stream.fd(), 0ms)) return std::nullopt;
    return stream;
  }

  void keep(std::string origin, Stream stream) {
    const std::lock_guard lock(mutex_);
    kept_.push_front({.origin = std::move(origin), .stream = std::move(stream)});
    if (kept_.size() > most_kept) kept_.pop_back();
  }

 private:
  struct Kept {
    std::string origin;
    Stream stream;
    Deadline expiry{longest_idle};
  };

  std::mutex mutex_;
  std::list<Kept> kept_;
};

WebClient::WebClient(WebOptions options) : options_(std::move(options)), pool_(std::make_unique<Pool>()) {}
WebClient::~WebClient() = default;

Result<Response> WebClient::send(const Url& server, Request request, Duration timeout, Resend resend) {
  const Deadline deadline(timeout);
  const bool head_only = request.method == "HEAD";
  const auto proxy = NEAP_TRY(proxy_for(server, options_.proxies));
  const std::string bytes = NEAP_TRY(request_bytes(server, proxy, std::move(request)));
  auto stream = resend == Resend::if_stale ? pool_->take(server.origin()) : std::nullopt;
  for (bool sent = false;; sent = true) {
    const bool kept = stream.has_value();
    if (!kept) {
      const Deadline connected_by(std::min(options_.connecting, deadline.left()));
      auto opened = open_stream(server, proxy, options_.ca_bundle, connected_by);
      if (!opened) {
        return naming(server, proxy, sent ? "no_reply" : code_before_sending(opened.error().code), opened.error());
      }
      stream = *std::move(opened);
    }
    Exchange exchange(*stream, deadline, options_.silence);
    auto response = exchange.run(bytes, head_only);
    if (response) {
      if (exchange.reusable()) pool_->keep(server.origin(), *std::move(stream));
      return response;
    }
    if (!kept || !exchange.found_closed(response.error())) {
      return naming(server, proxy, code_after_sending(response.error().code), response.error());
    }
    stream.reset();
  }
}

}  // namespace neap::net
