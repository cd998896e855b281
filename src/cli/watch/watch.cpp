// status --watch: it looks, draws and waits, and changes nothing.

#include "cli/locate.h"
#include "cli/lookup.h"
#include "cli/verbs.h"
#include "cli/watch/screen.h"
#include "slurm/commands.h"

namespace neap::cli {
namespace {

Result<std::vector<slurm::Job>> jobs_of(provider::Cluster& cluster, const deploy::Health& health) {
  return slurm::read_jobs(NEAP_TRY(slurm_of(cluster, health)));
}

Result<watch::Scene> look_at(provider::Cluster& cluster, const ClusterName& name) {
  const deploy::Health health = NEAP_TRY(examine_or_explain(cluster, name));
  return watch::Scene{.cluster = {.name = name, .location = cluster.location, .status = health.status},
                      .spec = health.desired.spec,
                      .jobs = jobs_of(cluster, health),
                      .seen = now()};
}

}  // namespace

Result<Outcome> watch_status(const Arguments& arguments) {
  if (arguments.json)
    return fail("usage", "--watch draws a view that never ends, and --json prints one document",
                "give one of them; a program can repeat neap status --json");
  auto [name, cluster] = NEAP_TRY(open_named(arguments));
  // A cloud's calls count against the account's rate limits, which the controller needs.
  const Duration period = cluster.location.provider == ProviderKind::local ? 1s : 10s;
  watch::Scene scene = NEAP_TRY(look_at(cluster, name));
  watch::Screen screen;
  for (Duration took{}; screen.show(scene, std::max(period, 2 * took));) {
    const Time began = now();
    auto latest = look_at(cluster, name);
    took = std::clamp<Duration>(now() - began, 0s, 15s);
    if (latest) {
      scene = *std::move(latest);
    } else if (latest.error().code == "no_such_cluster") {
      return Outcome{.view = MessageView{fmt::format("{} has been deleted.", name)}};
    } else {
      scene.staleness = latest.error();
    }
  }
  return Outcome{};
}

}  // namespace neap::cli
