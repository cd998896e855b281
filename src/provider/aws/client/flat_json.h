#pragma once

#include <map>
#include <string>
#include <string_view>

namespace neap::provider::aws::client {

// The top-level strings and numbers of a JSON object, as text; none if it is anything else.
// There is no error, because the parser's would quote the text, which may hold keys.
std::map<std::string, std::string> flat_members(std::string_view json);

}  // namespace neap::provider::aws::client
