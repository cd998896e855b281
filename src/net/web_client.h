#pragma once

#include <memory>

#include "base/files.h"
#include "net/http.h"
#include "net/proxy.h"

namespace neap::net {

struct WebOptions {
  Proxies proxies;
  Path ca_bundle;  // else SSL_CERT_FILE, else the system's
  Duration connecting = 10s;
  Duration silence = 60s;  // for any progress, so that a large body on a slow link is not cut off
};

enum class Resend {
  if_stale,  // when a kept connection closes before the first byte of the reply, so it may arrive twice
  never,     // it gets a new connection
};

// Blocking HTTP/1.1 to servers known by URL, over connections that it keeps. For any number of threads.
class WebClient {
 public:
  explicit WebClient(WebOptions options);
  ~WebClient();

  // Only the origin of `server` counts. Any status is a success. Errors name the server, and have these codes:
  //   nothing was sent:    "unreachable", "untrusted", "bad_proxy", "bad_ca_bundle", "bad_message"
  //   it may have arrived: "no_reply", "bad_reply"
  Result<Response> send(const Url& server, Request request, Duration timeout, Resend resend = Resend::if_stale);

 private:
  class Pool;
  WebOptions options_;
  std::unique_ptr<Pool> pool_;
};

}  // namespace neap::net
