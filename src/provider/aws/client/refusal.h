#pragma once

#include <optional>

#include "net/http.h"
#include "provider/aws/client/xml.h"

namespace neap::provider::aws::client {

// AWS's "no", in any of its protocols.
struct Refusal {
  int status = 0;
  std::string code;
  std::string message;
};

// For a status other than 2xx. Without a body that says more, the code comes from the status.
Refusal read_refusal(const net::Response& response);
// S3 may send its status before it knows the outcome, and DeleteObjects fails key by key.
std::optional<Refusal> refusal_inside_success(const net::Response& response);

enum class RefusalKind {
  lasting,
  throttled,  // nothing was done
  fault,      // anything may have been done
  expired_credentials,
  maybe_skew,  // a wrong clock is one of its causes
};
RefusalKind kind_of(const Refusal& refusal);

// `action` is like "ec2:RunInstances".
Error explain(const Refusal& refusal, std::string_view action, std::string_view region);

}  // namespace neap::provider::aws::client
