#pragma once

#include <map>
#include <string>

namespace neap::net {

// What sends a node's programs through `proxy`; nothing if that is empty. Programs disagree about the case.
inline std::map<std::string, std::string> proxy_variables(const std::string& proxy) {
  if (proxy.empty()) return {};
  const std::string direct = "localhost,127.0.0.1,169.254.169.254";
  return {{"http_proxy", proxy}, {"https_proxy", proxy}, {"no_proxy", direct},
          {"HTTP_PROXY", proxy}, {"HTTPS_PROXY", proxy}, {"NO_PROXY", direct}};
}

}  // namespace neap::net
