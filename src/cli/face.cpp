#include "cli/face.h"

#include "base/process.h"
#include "base/text.h"

namespace neap::cli {

Result<Arguments> arguments_from_environment(ProviderKind cloud) {
  Arguments arguments;
  if (const auto named = environment_variable("NEAP_PROVIDER")) {
    arguments.provider = parse_provider(*named);
    if (arguments.provider != ProviderKind::local && arguments.provider != cloud) {
      return fail("bad_environment", fmt::format("NEAP_PROVIDER is {}, where this command cannot work", *named),
                  fmt::format("set it to local or {}, or unset it", name_of(cloud)));
    }
  }
  const std::string maps = environment_variable("NEAP_MAP").value_or("");
  for (const auto word : words_of(maps)) {
    const auto map = parse_map(word);
    if (!map) {
      return fail("bad_environment", fmt::format("NEAP_MAP holds {}", word),
                  "write PREFIX=DIR, such as s3://my-bucket=./scripts, with spaces between several");
    }
    arguments.maps.push_back(*map);
  }
  const std::string allows = environment_variable("NEAP_ALLOW_UNSUPPORTED").value_or("0");
  if (allows != "0" && allows != "1")
    return fail("bad_environment", fmt::format("NEAP_ALLOW_UNSUPPORTED is {}", allows), "set it to 1, or unset it");
  arguments.allow_unsupported = allows == "1";
  return arguments;
}

}  // namespace neap::cli
