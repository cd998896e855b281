#pragma once

// Each of AWS's protocols as a Call, and its result back. No I/O.

#include "provider/aws/client/transport.h"

namespace neap::provider::aws::client {

Call query_call(ApiService service, const std::string& region, std::string_view action, Parameters parameters,
                Repeat repeat = Repeat::safely);
// The element that holds the result's members.
Result<Xml> query_result(ApiService service, std::string_view action, std::string_view body);
// What to add to the parameters for the page after `result`. Nothing after the last.
Parameters next_page(const Xml& result);

Call json_call(ApiService service, const std::string& region, std::string_view operation, std::string body);
Call rest_call(ApiService service, const std::string& region, std::string_view operation, std::string_view method,
               std::string_view target, std::string body);
Call s3_call(const std::string& region, const S3Request& request);

}  // namespace neap::provider::aws::client
