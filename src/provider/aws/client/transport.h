#pragma once

#include <atomic>

#include "net/web_client.h"
#include "provider/aws/client/credentials.h"
#include "provider/aws/client/pace.h"
#include "provider/aws/client/settings.h"

namespace neap::provider::aws::client {

struct Call {
  ApiService service = ApiService::ec2;
  std::string action;  // for messages: "ec2:RunInstances"
  std::string region;
  std::string bucket;
  net::Request request;  // its target starts after the endpoint's own path
  Repeat repeat = Repeat::safely;
  std::optional<Allowance> allowance;
  bool success_may_hold_error = false;
};

// Gets one call through: it addresses, paces, signs and repeats it. For any number of threads.
class Transport {
 public:
  explicit Transport(Settings settings);

  const Settings& settings() const { return settings_; }

  // Unsigned without `credentials`. If S3 redirects it, `call.region` becomes the bucket's.
  Result<net::Response> send(Call& call, CredentialCache* credentials);

 private:
  class Attempts;

  // This machine's, corrected.
  Time aws_time() const { return now() + clock_error_.load(); }
  // True if a refusal's date shows that `signed_at` was too far off.
  bool correct_clock(const net::Response& response, Time signed_at);

  Settings settings_;
  net::WebClient web_;
  Pace pace_;
  std::atomic<Duration> clock_error_{0ms};
};

}  // namespace neap::provider::aws::client
