#include "cli/scripts.h"

#include <set>

#include "base/digest.h"

namespace neap::cli {
namespace {

constexpr std::size_t largest_script = std::size_t{64} << 20;

Path mapped_path(std::string_view url, const ScriptMap& map) {
  const Path rest = Path(url.substr(map.prefix.size())).relative_path();
  return rest.empty() ? Path(map.directory) : map.directory / rest;
}

Finding not_rehearsed(std::string message, std::string fix) {
  return {.code = "not_rehearsed", .severity = Severity::note, .message = std::move(message), .fix = std::move(fix)};
}

std::expected<std::string, Finding> read_script(const std::string& source, const ScriptSources& sources) {
  if (sources.skip)
    return std::unexpected(not_rehearsed(source + " is not run, because of --skip-scripts", "leave the flag out"));
  const ScriptMap* map = map_for(source, sources.maps);
  if (map == nullptr && source.contains("://")) {
    const std::string flag = fmt::format("--map {}=DIR", source.substr(0, source.find('/', source.find("://") + 3)));
    return std::unexpected(
        not_rehearsed(fmt::format("{} is not run, as no {} says where it is", source, flag), "add " + flag));
  }
  auto content = read_file(map != nullptr ? mapped_path(source, *map) : sources.folder / source, largest_script);
  if (content) return *std::move(content);
  return std::unexpected(Finding{.code = "missing_script",
                                 .message = content.error().cause,
                                 .fix = map != nullptr ? "put the script there, or change --map"
                                                       : "give the script's path from the folder of this file"});
}

}  // namespace

const ScriptMap* map_for(std::string_view url, std::span<const ScriptMap> maps) {
  const ScriptMap* best = nullptr;
  for (const auto& map : maps) {
    const std::string& prefix = map.prefix;
    const bool fits =
        url.starts_with(prefix) && (prefix.ends_with('/') || url.size() == prefix.size() || url[prefix.size()] == '/');
    if (fits && (best == nullptr || prefix.size() > best->prefix.size())) best = &map;
  }
  return best;
}

void gather_scripts(deploy::Order& order, const ScriptSources& sources, formats::Reading& reading) {
  std::map<std::string, std::string> digests;
  std::set<const ScriptMap*> used;
  for (const auto& [source, place] : reading.scripts) {
    const ScriptMap* map = *used.insert(map_for(source, sources.maps)).first;
    if (order.spec.provider == ProviderKind::aws && !sources.skip && map == nullptr && source.contains("://")) {
      if (!source.starts_with("gs://")) {
        digests[source] = "";  // each node fetches it
        continue;
      }
      reading.findings.push_back({"unsupported", Severity::warning, source + " cannot be fetched on AWS",
                                  "move it to S3, or add --map", place});
    } else if (auto content = read_script(source, sources)) {
      const std::string& digest = digests[source] = sha256_hex(*content);
      order.scripts[digest] = *std::move(content);
    } else {
      reading.findings.emplace_back(content.error()).place = place;
    }
  }
  for (Machine* machine : machines_in(order.spec)) {
    for (auto* scripts : {&machine->actions.on_start, &machine->actions.on_configured}) {
      std::erase_if(*scripts, [&](const Script& script) { return !digests.contains(script.source); });
      for (auto& script : *scripts) script.digest = digests.at(script.source);
    }
  }
  for (const auto& map : sources.maps) {
    if (used.contains(&map)) continue;
    reading.findings.push_back({.code = "unused_map",
                                .severity = Severity::warning,
                                .message = fmt::format("no script in the file is found through --map {}", map.prefix),
                                .fix = "compare the prefix with the file's Script values"});
  }
}

}  // namespace neap::cli
