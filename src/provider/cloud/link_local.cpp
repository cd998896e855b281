#include "provider/cloud/link_local.h"

#include "net/backoff.h"

namespace neap::provider {
namespace {

constexpr int most_attempts = 6;
// Outside a cloud every command that lacks credentials waits for these.
constexpr int most_unanswered = 2;

}  // namespace

Result<net::Response> LinkLocalClient::send(const net::Url& server, const net::Request& request) {
  for (int attempt = 1, unanswered = 0;; ++attempt) {
    auto response = web_.send(server, request, 5s);
    const bool again = response ? response->status == 429 || response->status >= 500 : ++unanswered < most_unanswered;
    if (!again || attempt == most_attempts) return response;
    net::pause_up_to(net::backoff_ceiling(attempt));
  }
}

}  // namespace neap::provider
