#include "cli/scripts.h"

#include <set>

#include "base/digest.h"
#include "formats/yaml/encoding.h"

namespace neap::cli {
namespace {

constexpr std::size_t largest_script = std::size_t{64} << 20;

Finding not_rehearsed(std::string message, std::string fix) {
  return {.code = "not_rehearsed", .severity = Severity::note, .message = std::move(message), .fix = std::move(fix)};
}

// No content if the provider fetches it. `fate` is what becomes of such a file: "run".
std::expected<std::optional<std::string>, Finding> obtain(const std::string& source, std::string_view fate,
                                                          ProviderKind provider, const ScriptSources& sources,
                                                          const formats::Reading& reading) {
  if (sources.skip) {
    return std::unexpected(
        not_rehearsed(fmt::format("{} is not {}, because of --skip-scripts", source, fate), "leave the flag out"));
  }
  if (const auto made = reading.generated.find(source); made != reading.generated.end()) return made->second;
  const ScriptMap* map = map_for(source, sources.maps);
  if (map == nullptr && source.contains("://") && provider == ProviderKind::aws) {
    if (!source.starts_with("gs://")) return std::nullopt;
    return std::unexpected(
        Finding{"unsupported", Severity::warning, source + " cannot be fetched on AWS", "move it to S3, or add --map"});
  }
  if (map == nullptr && source.contains("://") && provider == ProviderKind::gcp) {
    if (source.starts_with("gs://") || source.starts_with("https://")) return std::nullopt;
    return std::unexpected(Finding{"unsupported", Severity::warning, source + " cannot be fetched on Google Cloud",
                                   "move it to Cloud Storage, or add --map"});
  }
  if (map == nullptr && source.contains("://")) {
    const std::string flag = fmt::format("--map {}=DIR", source.substr(0, source.find('/', source.find("://") + 3)));
    return std::unexpected(not_rehearsed(
        fmt::format("{} is not {}, as nothing says where it is on this machine", source, fate), "add " + flag));
  }
  auto content = read_named_file(map != nullptr ? mapped_path(source, *map) : sources.folder / source, largest_script);
  if (content) return *std::move(content);
  return std::unexpected(Finding{
      .code = "missing_script",
      .message = content.error().cause,
      .fix = map != nullptr ? "put the file there, or change --map" : "give its path from the folder of this file"});
}

}  // namespace

Path mapped_path(std::string_view url, const ScriptMap& map) {
  const Path rest = Path(url.substr(map.prefix.size())).relative_path();
  return rest.empty() ? Path(map.directory) : map.directory / rest;
}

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

Result<std::string> read_named_file(const Path& path, std::size_t limit) {
  // Opening a pipe would wait for its writer.
  std::error_code unknown;
  if (is_other(path, unknown)) return fail("missing_script", fmt::format("{} is not a plain file", path));
  return read_file(path, limit);
}

void gather_scripts(deploy::Order& order, const ScriptSources& sources, formats::Reading& reading) {
  std::map<std::string, std::string> digests;
  std::set<const ScriptMap*> used;
  for (const auto& [source, place] : reading.scripts) {
    used.insert(map_for(source, sources.maps));
    auto content = obtain(source, "run", order.spec.provider, sources, reading);
    if (!content) {
      reading.findings.emplace_back(content.error()).place = place;
    } else if (*content) {
      order.scripts[digests[source] = sha256_hex(**content)] = **content;
    } else {
      digests[source] = "";
    }
  }
  for (Machine* machine : machines_in(order.spec)) {
    for (auto* scripts : {&machine->actions.on_start, &machine->actions.on_configured, &machine->actions.on_updated}) {
      std::erase_if(*scripts, [&](const Script& script) { return !digests.contains(script.source); });
      for (auto& script : *scripts) script.digest = digests.at(script.source);
    }
  }
  if (IncludeFile& included = order.spec.scheduling.included; !included.source.empty()) {
    used.insert(map_for(included.source, sources.maps));
    const auto content = obtain(included.source, "included", order.spec.provider, sources, reading);
    if (!content) reading.findings.emplace_back(content.error()).place = reading.include_file;
    included = content ? IncludeFile{included.source, formats::yaml::to_utf8(content->value_or(""))} : IncludeFile{};
  }
  for (const auto& map : sources.maps) {
    if (used.contains(&map)) continue;
    reading.findings.push_back(
        {.code = "unused_map",
         .severity = Severity::warning,
         .message = fmt::format("no script or secret in the file is found through --map {}", map.prefix),
         .fix = "compare the prefix with the file's Script values"});
  }
}

}  // namespace neap::cli
