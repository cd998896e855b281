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

Result<provider::Location> location_of(ProviderKind provider, const std::string& region, const std::string& project) {
  const auto home = neap_home();
  if (!home)
    return fail("no_home", "none of NEAP_HOME, XDG_STATE_HOME and HOME is set", "set NEAP_HOME to a directory");
  std::error_code error;
  const Path whole = absolute(*home, error).lexically_normal();
  if (error) return system_failure(fmt::format("find {}", *home), error.value());
  // On Google Cloud a name is taken in the whole project.
  if (provider == ProviderKind::gcp) return provider::Location{.provider = provider, .home = whole, .project = project};
  return provider::Location{
      .provider = provider, .home = whole, .region = provider == ProviderKind::local ? "" : region};
}

namespace {

// Only a shortcut: --region or --project finds a cloud's cluster without it.
Path note_of(const Path& home, const ClusterName& name) { return home / "clusters" / (name.text() + ".json"); }

Result<std::optional<provider::Location>> remembered(provider::Location location, const ClusterName& name) {
  const auto note = NEAP_TRY(read_document<Whereabouts>(note_of(location.home, name)));
  if (!note) return std::nullopt;
  location.provider = note->provider;
  location.region = note->region;
  location.project = note->project;
  return location;
}

std::optional<ProviderKind> provider_named_by(const Arguments& arguments) {
  if (!arguments.project.empty()) return ProviderKind::gcp;
  if (arguments.provider || arguments.region.empty()) return arguments.provider;
  return ProviderKind::aws;
}

}  // namespace

std::string place_of(const provider::Location& location) {
  if (!location.project.empty()) return "in the project " + location.project;
  return location.region.empty() ? "on this machine" : "in " + location.region;
}

std::string flag_for(const provider::Location& location) {
  if (!location.project.empty()) return " --project " + location.project;
  return location.region.empty() ? "" : " --region " + location.region;
}

Error absence_of(const ClusterName& name, const provider::Location& location) {
  const auto known = remembered(location, name).value_or(std::nullopt);
  const std::string elsewhere = known && known != location ? ", but you have one " + place_of(*known) : "";
  return {"no_such_cluster", fmt::format("there is no cluster named {} {}{}", name, place_of(location), elsewhere),
          "see the clusters with neap list; for one in a cloud, name its --region or --project"};
}

Result<> check_name_is_free(const ClusterName& name, const provider::Location& location) {
  const auto known = NEAP_TRY(remembered(location, name));
  if (!known || known == location || location.provider == ProviderKind::local) return {};
  return fail(
      "name_taken", fmt::format("you have a cluster named {}, or its kept data, {} already", name, place_of(*known)),
      fmt::format("choose another name with --name, or remove that one with neap down {}{}", name, flag_for(*known)));
}

Result<std::optional<Finding>> namesake_in_a_cloud(const ClusterName& name, const provider::Location& location) {
  const auto known = location.provider == ProviderKind::local ? NEAP_TRY(remembered(location, name)) : std::nullopt;
  if (!known) return std::nullopt;
  return Finding{
      "namesake", Severity::warning,
      fmt::format("you also have a cluster named {}, or its kept data, {}. This plan is for a local one and leaves "
                  "that as it is",
                  name, place_of(*known)),
      fmt::format("while both exist the name means the local one; add{} for the other, or choose another --name",
                  flag_for(*known))};
}

Result<std::map<ClusterName, provider::Location>> remembered_clusters() {
  const auto here = NEAP_TRY(location_of(ProviderKind::local, "", ""));
  std::map<ClusterName, provider::Location> clusters;
  for (const Path file : NEAP_TRY(list_directory(here.home / "clusters"))) {
    if (file.extension() != ".json") continue;
    const ClusterName name(file.stem());
    if (const auto known = NEAP_TRY(remembered(here, name))) clusters.emplace(name, *known);
  }
  return clusters;
}

Result<> remember(const ClusterName& name, const provider::Location& location) {
  if (location.provider == ProviderKind::local) return {};
  const Path note = note_of(location.home, name);
  NEAP_TRY(make_directory(note.parent_path()));
  return write_atomically(
      note, encode(Whereabouts{.provider = location.provider, .region = location.region, .project = location.project}));
}

Result<> forget(const ClusterName& name, const provider::Location& location) {
  if (NEAP_TRY(remembered(location, name)) != location) return {};
  return remove_tree(note_of(location.home, name));
}

Result<provider::Location> location_named(const Arguments& arguments) {
  const ClusterName name = NEAP_TRY(to_cluster_name(arguments.name));
  const auto named = provider_named_by(arguments);
  auto location = NEAP_TRY(location_of(named.value_or(ProviderKind::local), arguments.region, arguments.project));
  const bool is_local = !named && std::ranges::count(NEAP_TRY(provider::list_clusters(location)), name) > 0;
  if (const auto known = NEAP_TRY(remembered(location, name)); known && !is_local && location.region.empty() &&
                                                               location.project.empty() &&
                                                               named.value_or(known->provider) == known->provider) {
    location = *known;
  }
  return location;
}

Result<NamedCluster> open_named(const Arguments& arguments) {
  const ClusterName name = NEAP_TRY(to_cluster_name(arguments.name));
  return NamedCluster{name, NEAP_TRY(provider::open_cluster(NEAP_TRY(location_named(arguments)), name))};
}

Result<std::vector<provider::Location>> locations_to_list(const Arguments& arguments) {
  const auto named = provider_named_by(arguments);
  std::vector locations{
      NEAP_TRY(location_of(named.value_or(ProviderKind::local), arguments.region, arguments.project))};
  if (named) return locations;
  for (const auto& [name, known] : NEAP_TRY(remembered_clusters())) {
    if (std::ranges::count(locations, known) == 0) locations.push_back(known);
  }
  return locations;
}

}  // namespace neap::cli
