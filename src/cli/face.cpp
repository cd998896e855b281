#include "cli/face.h"

#include "base/process.h"
#include "base/text.h"

namespace neap::cli {
namespace {

constexpr Rewording flags_as_variables[] = {{"with up --allow-unsupported", "with NEAP_ALLOW_UNSUPPORTED=1"},
                                            {"with image build --allow-unsupported", "with NEAP_ALLOW_UNSUPPORTED=1"},
                                            {"--allow-unsupported", "NEAP_ALLOW_UNSUPPORTED=1"},
                                            {"add --skip-canaries", "set NEAP_SKIP_CANARIES=1"},
                                            {"add --map ", "set NEAP_MAP="},
                                            {"with --map ", "with NEAP_MAP="},
                                            {"add --map", "set NEAP_MAP"},
                                            {"--map", "NEAP_MAP"}};

Result<bool> is_switched_on(const char* variable) {
  const std::string value = environment_variable(variable).value_or("0");
  if (value == "0" || value == "1") return value == "1";
  return fail("bad_environment", fmt::format("{} is {}", variable, value), "set it to 1, or unset it");
}

}  // namespace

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
  arguments.allow_unsupported = NEAP_TRY(is_switched_on("NEAP_ALLOW_UNSUPPORTED"));
  arguments.skip_canaries = NEAP_TRY(is_switched_on("NEAP_SKIP_CANARIES"));
  arguments.skip_scripts = NEAP_TRY(is_switched_on("NEAP_SKIP_SCRIPTS"));
  return arguments;
}

std::string reworded(std::string fix, std::span<const Rewording> own) {
  for (const auto table : {std::span<const Rewording>(flags_as_variables), own}) {
    for (const auto& [native, replacement] : table) {
      if (const auto at = fix.find(native); at != std::string::npos) fix.replace(at, native.size(), replacement);
    }
  }
  return fix;
}

}  // namespace neap::cli
