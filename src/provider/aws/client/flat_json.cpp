#include "provider/aws/client/flat_json.h"

#include "base/json.h"

namespace neap::provider::aws::client {

std::map<std::string, std::string> flat_members(std::string_view json) {
  std::map<std::string, std::string> members;
  const auto parsed = parse_json(json);
  if (!parsed || !parsed->is_object()) return members;
  for (const auto& [name, value] : parsed->get_ref<const Json::object_t&>()) {
    if (value.is_string()) members[name] = value.get_ref<const std::string&>();
    if (value.is_number()) members[name] = to_text(value);
  }
  return members;
}

}  // namespace neap::provider::aws::client
