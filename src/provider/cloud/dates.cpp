#include "provider/cloud/dates.h"

#include <cstring>
#include <ctime>

namespace neap::provider {
namespace {

Time time_of(std::tm fields) {
  const std::chrono::seconds offset(fields.tm_gmtoff);
  return Time(std::chrono::seconds(timegm(&fields)) - offset);
}

}  // namespace

std::optional<Time> parse_timestamp(const std::string& text) {
  std::tm fields{};
  const char* rest = strptime(text.c_str(), "%Y-%m-%dT%H:%M:%S", &fields);
  if (!rest) rest = strptime(text.c_str(), "%Y-%m-%d %H:%M:%S", &fields);
  if (rest && *rest == '.') rest += 1 + std::strspn(rest + 1, "0123456789");
  if (rest && *rest != '\0' && std::strcmp(rest, "UTC") != 0) {
    rest = strptime(rest, "%z", &fields);
    if (rest && *rest != '\0') return std::nullopt;
  }
  return rest ? std::optional(time_of(fields)) : std::nullopt;
}

std::optional<Time> parse_http_date(const std::string& text) {
  std::tm fields{};
  if (!strptime(text.c_str(), "%a, %d %b %Y %H:%M:%S GMT", &fields)) return std::nullopt;
  return time_of(fields);
}

}  // namespace neap::provider
