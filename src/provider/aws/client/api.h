#pragma once

// Signed calls to AWS, with retries. When AWS refuses one, the error's code is AWS's own, such as "NoSuchEntity".
// Other codes: "no_credentials", "no_region", "unreachable" (it was never sent), "unknown_outcome" (it may have been).

#include <map>
#include <memory>
#include <optional>

#include "net/http.h"
#include "provider/aws/client/xml.h"

namespace neap::provider::aws {

enum class ApiService {
  ec2,
  elb,
  route53,
  logs,
  cloudwatch,
  iam,
  sts,
  s3,
  ssm,
  secrets,
  efs,
  fsx,
  cloudformation,
  quotas,
  pricing,
  imagebuilder
};

// As they go on the wire: "Filter.1.Name".
using Parameters = std::map<std::string, std::string>;

enum class Repeat {
  safely,  // it reads, carries a token, or names what it makes
  never,   // once it may have arrived; throttled calls are still repeated
};

struct S3Request {
  std::string method = "GET";
  std::string bucket;  // none for ListBuckets
  std::string key;     // not encoded
  Parameters query;
  net::Headers headers;
  std::string body;
  std::string region;  // the bucket's, if known to differ; else a redirect is followed
};

struct ApiOptions {
  std::string region;  // else from the environment, the profile or the metadata service
};

// For any number of threads.
class Api {
 public:
  // Calls nothing but, for want of a region, the metadata service.
  static Result<std::shared_ptr<Api>> open(const ApiOptions& options);
  virtual ~Api() = default;

  virtual const std::string& region() const = 0;
  // For ARNs: "aws", "aws-cn".
  virtual std::string_view partition() const = 0;
  // "amazonaws.com", "amazonaws.com.cn".
  virtual std::string_view dns_suffix() const = 0;
  // The URL that AWS itself serves it at, whatever override this process uses.
  virtual std::string public_endpoint(ApiService service) const = 0;

  // EC2, IAM and STS. Gives the element that holds the result's members: EC2's root, the others' <Action>Result.
  virtual Result<Xml> call(ApiService service, std::string_view action, const Parameters& parameters,
                           Repeat repeat = Repeat::safely) = 0;
  // The children of the member `list` on every page, or an error. The caller sets the page size, if any.
  virtual Result<std::vector<Xml>> call_for_all(ApiService service, std::string_view action,
                                                const Parameters& parameters, std::string_view list) = 0;
  // JSON 1.1, for SSM.
  virtual Result<std::string> call_json(ApiService service, std::string_view operation, const std::string& body) = 0;
  // REST, with XML bodies for Route 53 and else JSON. `target` follows the API's version, and is encoded.
  virtual Result<std::string> call_rest(ApiService service, std::string_view operation, std::string_view method,
                                        std::string_view target, const std::string& body) = 0;
  // Only a 2xx without an error in it succeeds. A refusal with no body gets a code from its status: "NotFound".
  virtual Result<net::Response> s3(const S3Request& request) = 0;
};

}  // namespace neap::provider::aws
