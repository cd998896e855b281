#include "cli/locate.h"

#include <algorithm>

namespace neap::cli {
namespace {

std::optional<Path> neap_home() {
  if (const auto home = environment_variable("NEAP_HOME")) return *home;
  if (const auto state = environment_variable("XDG_STATE_HOME")) return Path(*state) / "neap";
  if (const auto home = environment_variable("HOME")) return Path(*home) / ".local/state/neap";
  return std::nullopt;
}

}  // namespace

Result<provider::Location> location_of(ProviderKind provider) {
  const auto home = neap_home();
  if (!home)
    return fail("no_home", "none of NEAP_HOME, XDG_STATE_HOME and HOME is set", "set NEAP_HOME to a directory");
  std::error_code error;
  const Path whole = absolute(*home, error).lexically_normal();
  if (error) return system_failure(fmt::format("find {}", *home), error.value());
  return provider::Location{.provider = provider, .home = whole};
}

Result<ClusterName> to_cluster_name(const std::string& text) {
  const auto is_letter_or_digit = [](unsigned char c) { return c < 128 && std::isalnum(c) != 0; };
  const auto is_allowed = [&](unsigned char c) { return is_letter_or_digit(c) || c == '-' || c == '_'; };
  if (!text.empty() && text.size() <= 60 && is_letter_or_digit(text[0]) && std::ranges::all_of(text, is_allowed)) {
    return ClusterName(text);
  }
  return fail(
      "bad_name",
      fmt::format("'{}' cannot be a cluster's name, which has at most 60 letters, digits, - and _, and starts with a "
                  "letter or a digit",
                  text),
      "give a cluster's name as neap list shows it; name a new one with --name");
}

Result<NamedCluster> open_named(const Arguments& arguments) {
  const ClusterName name = NEAP_TRY(to_cluster_name(arguments.name));
  const auto location = NEAP_TRY(location_of(arguments.provider.value_or(ProviderKind::local)));
  return NamedCluster{
      .name = name, .provider = location.provider, .cluster = NEAP_TRY(provider::open_cluster(location, name))};
}

}  // namespace neap::cli
