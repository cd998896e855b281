#include "provider/aws/storage/locator.h"

#include "base/digest.h"
#include "provider/cloud/value.h"

namespace neap::provider::aws {
namespace {

constexpr int locator_format = 1;

}  // namespace

std::string locator_key(std::string_view storage) {
  return fmt::format("{}/{}.json", locator_folder, short_digest(storage));
}

std::string encode_locator(const Locator& locator) {
  Value::List volumes;
  for (const auto& [id, device] : locator.volumes) volumes.push_back(object({{"id", id}, {"device", device}}));
  return object({{"format", locator_format},
                 {"server", locator.server},
                 {"remote", locator.remote},
                 {"version", locator.version},
                 {"is_linked", only_if(locator.is_linked)},
                 {"volumes", volumes}})
      .dump();
}

Result<Locator> decode_locator(std::string_view text) {
  const Value read = Value::parse(text).value_or(Value());
  if (read["format"].number() != locator_format || read["server"].text().empty())
    return fail("bad_document", "the store's record of it is damaged, or a newer neap wrote it", "run neap up again");
  Locator locator{read["server"].text(), read["remote"].text(), read["version"].text(), read["is_linked"].is_true()};
  for (const Value& volume : read["volumes"].items())
    locator.volumes.push_back({volume["id"].text(), volume["device"].text()});
  return locator;
}

}  // namespace neap::provider::aws
