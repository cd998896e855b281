#include "provider/aws/client/transport.h"

#include <thread>

#include "base/log.h"
#include "net/backoff.h"
#include "provider/aws/client/endpoints.h"
#include "provider/aws/client/haste.h"
#include "provider/aws/client/lookup.h"
#include "provider/aws/client/refusal.h"
#include "provider/aws/client/retry.h"
#include "provider/cloud/dates.h"

namespace neap::provider::aws::client {
namespace {

// Only a transfer that keeps moving can last this long.
constexpr Duration longest_attempt = 30min;
// AWS tolerates five minutes.
constexpr Duration suspicious_skew = 4min;

Mishap mishap_of(const Error& error) {
  if (error.code == "unreachable") return Mishap::unreachable;
  return error.code == "no_reply" || error.code == "bad_reply" ? Mishap::no_reply : Mishap::lasting;
}

Mishap mishap_of(RefusalKind kind) {
  if (kind == RefusalKind::throttled) return Mishap::throttled;
  return kind == RefusalKind::fault ? Mishap::fault : Mishap::lasting;
}

Error in_terms_of(const Call& call, Error error) {
  error.cause = fmt::format("{} failed: {}", call.action, error.cause);
  if (error.code == "unreachable") {
    error.fix = "check the region, any AWS_ENDPOINT_URL or https_proxy, and this machine's route to AWS";
  } else if (error.code == "untrusted") {
    error.fix = "check this machine's date; behind a proxy that inspects TLS, name its authority in AWS_CA_BUNDLE";
  }
  error.code = mishap_of(error) == Mishap::no_reply ? "unknown_outcome" : "unreachable";
  return error;
}

net::Request addressed(net::Request request, const net::Url& url) {
  request.target.insert(0, url.target);
  if (!request.target.starts_with('/')) request.target.insert(0, "/");
  request.headers["host"] = url.authority();
  request.headers["user-agent"] = "neap";
  return request;
}

std::optional<Refusal> refusal_in(const Call& call, const net::Response& response) {
  if (response.status / 100 != 2) return read_refusal(response);
  return call.success_may_hold_error ? refusal_inside_success(response) : std::nullopt;
}

// Empty unless S3 says that the bucket is in some region, and must be asked there.
std::string redirected_region(const net::Response& response) {
  const int status = response.status;
  if (status != 301 && status != 302 && status != 307 && status != 400) return "";
  const std::string region = value_in(response.headers, "x-amz-bucket-region");
  return region.empty() ? parse_xml(response.body).value_or(Xml{})["Region"].text : region;
}

}  // namespace

class Transport::Attempts {
 public:
  Attempts(Transport& transport, Call& call, CredentialCache* credentials)
      : transport_(transport), call_(call), credentials_(credentials) {}

  Result<net::Response> run() {
    const auto start = std::chrono::steady_clock::now();
    Retries retries(call_.repeat);
    while (true) {
      mishap_ = Mishap::lasting;
      auto response = attempt();
      if (response) return response;
      if (!mishap_) continue;
      const auto elapsed = std::chrono::floor<Duration>(std::chrono::steady_clock::now() - start);
      const auto pause = retries.after(*mishap_, elapsed);
      if (!pause || Haste::is_overdue(elapsed + *pause / 2)) {
        if (retries.outcome_is_unknown()) response.error().code = "unknown_outcome";
        return response;
      }
      net::pause_up_to(*pause);
    }
  }

 private:
  Result<net::Response> attempt() {
    const Endpoint endpoint = NEAP_TRY(endpoint_for(transport_.settings_, call_.service, call_.region, call_.bucket));
    if (call_.allowance) {
      std::this_thread::sleep_for(transport_.pace_.reserve(*call_.allowance, std::chrono::steady_clock::now()));
    }
    net::Request request = addressed(call_.request, endpoint.url);
    if (credentials_) {
      signed_with_ = NEAP_TRY(credentials_->get(transport_.aws_time()));
      signed_at_ = transport_.aws_time();
      request = signed_request(std::move(request), signed_with_, endpoint.scope, signed_at_);
    }
    const auto resend = call_.repeat == Repeat::never ? net::Resend::never : net::Resend::if_stale;
    auto response = transport_.web_.send(endpoint.url, std::move(request), longest_attempt, resend);
    if (!response) {
      mishap_ = mishap_of(response.error());
      return Failure(in_terms_of(call_, std::move(response).error()));
    }
    const auto refusal = refusal_in(call_, *response);
    if (!refusal) return response;
    mishap_ = mend(*refusal, *response) ? std::nullopt : std::optional(mishap_of(kind_of(*refusal)));
    return Failure(explain(*refusal, call_.action, call_.region));
  }

  // Each remedy is tried once in a call. AWS has not acted in any of these cases, so even Repeat::never allows it.
  bool mend(const Refusal& refusal, const net::Response& response) {
    if (!call_.bucket.empty() && !redirected_) {
      if (std::string region = redirected_region(response); is_region_name(region) && region != call_.region) {
        call_.region = std::move(region);
        return redirected_ = true;
      }
    }
    if (!credentials_) return false;
    const RefusalKind kind = kind_of(refusal);
    if (kind == RefusalKind::maybe_skew && !corrected_ && transport_.correct_clock(response, signed_at_)) {
      return corrected_ = true;
    }
    // EC2 has one code for a stale signature and a stale session.
    if ((kind == RefusalKind::expired_credentials || refusal.code == "RequestExpired") && !renewed_) {
      credentials_->discard(signed_with_);
      renewed_ = true;
      return credentials_->get(transport_.aws_time()) != signed_with_;
    }
    return false;
  }

  Transport& transport_;
  Call& call_;
  CredentialCache* credentials_;
  Credentials signed_with_;
  Time signed_at_;
  std::optional<Mishap> mishap_;  // of the last attempt; none if its cause has been mended
  bool redirected_ = false;
  bool corrected_ = false;
  bool renewed_ = false;
};

Transport::Transport(Settings settings)
    : settings_(std::move(settings)),
      web_({.proxies = net::proxies_from_environment(), .ca_bundle = settings_.value("AWS_CA_BUNDLE", "ca_bundle")}) {}

Result<net::Response> Transport::send(Call& call, CredentialCache* credentials) {
  return Attempts(*this, call, credentials).run();
}

bool Transport::correct_clock(const net::Response& response, Time signed_at) {
  const auto date = parse_http_date(value_in(response.headers, "date"));
  if (!date || std::chrono::abs(*date - signed_at) < suspicious_skew) return false;
  const Duration error = *date - now();
  const bool is_news = std::chrono::abs(error - clock_error_.exchange(error)) >= suspicious_skew;
  if (is_news && std::chrono::abs(error) >= suspicious_skew) {
    log("this machine's clock is {} {} AWS's; neap allows for that, but set the clock",
        format_duration(std::chrono::abs(error)), error > 0ms ? "behind" : "ahead of");
  }
  return true;
}

}  // namespace neap::provider::aws::client
