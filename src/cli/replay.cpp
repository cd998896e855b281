#include <algorithm>

#include "cli/cluster_file.h"
#include "cli/prices.h"
#include "cli/verbs.h"
#include "deploy/shapes.h"
#include "formats/yaml/encoding.h"
#include "replay/page.h"

namespace neap::cli {
namespace {

// Guesses, as no real cloud has been timed.
constexpr Duration cloud_boot_time = 3min;
constexpr Duration cloud_stop_time = 1min;
constexpr Duration local_boot_time = 2s;
constexpr Duration local_stop_time = 1s;

class OfflineCatalogue final : public provider::Catalogue {
 public:
  Result<std::map<std::string, Shape>> shapes_of(const std::set<std::string>& instance_types) override {
    std::map<std::string, Shape> shapes;
    for (const auto& type : instance_types) {
      const auto known = provider::known_shape(type);
      if (!known) return fail("unknown_instance_type", fmt::format("{} is no instance type", type), "correct it");
      shapes[type] = known->shape;
      if (!known->estimated) continue;
      guesses.push_back(
          {.code = "estimated_shape",
           .severity = Severity::warning,
           .message = fmt::format("neap's tables lack {}, so the replay gives it {} vCPUs, {} MiB and {} GPUs", type,
                                  known->shape.vcpus, known->shape.memory_mib, known->shape.gpus),
           .fix = "if that is wrong, set CPUs and RealMemory in the nodes' Slurm settings"});
    }
    return shapes;
  }

  Result<std::optional<std::string>> slurm_version(const Spec& /*spec*/) override { return std::nullopt; }

  std::vector<Finding> guesses;
};

// So that only their shapes and prices are looked up.
Result<Spec> compute_nodes_of(Spec spec) {
  spec.head = {};
  spec.login_pools.clear();
  spec.mounts.clear();
  for (const auto& partition : spec.scheduling.partitions) {
    for (const auto& nodeset : partition.nodesets) {
      if (nodeset.machine.instance_types.empty())
        return fail("unknown_instance_type",
                    fmt::format("only the cloud knows the instance type of {}/{}", partition.name, nodeset.name),
                    "name it in the file, for the replay");
    }
  }
  return spec;
}

Result<replay::Scenario> scenario_of(const Arguments& arguments, const Spec& spec, std::vector<Finding>& findings) {
  const bool is_local = spec.provider == ProviderKind::local;
  replay::Scenario scenario{.spec = NEAP_TRY(compute_nodes_of(spec)),
                            .boot_time = is_local ? local_boot_time : cloud_boot_time,
                            .stop_time = is_local ? local_stop_time : cloud_stop_time};
  OfflineCatalogue catalogue;
  NEAP_TRY(deploy::add_shapes(scenario.spec, catalogue));
  std::ranges::move(catalogue.guesses, std::back_inserter(findings));
  if (const std::string& typed = arguments.replay.boot_time; !typed.empty()) {
    const auto span = replay::parse_span(typed);
    if (!span)
      return fail("usage", fmt::format("--boot-time cannot be \"{}\"", typed), "give a time such as 90s or 4m");
    scenario.boot_time = *span;
  }
  return scenario;
}

// A replay runs no script, and `check` is there for the file's warnings.
Result<ClusterFile> load_for_replay(Arguments arguments) {
  arguments.skip_scripts = true;
  ClusterFile file = NEAP_TRY(load_cluster_file(arguments));
  std::erase_if(file.findings, [&](const Finding& each) {
    return each.severity != Severity::error && (!each.place || each.place->path != arguments.price_file);
  });
  return file;
}

Prices prices_for(const Spec& spec, const Prices& given, std::vector<Finding>& findings) {
  const auto is_priced = [&](const Group& group) {
    return group.role != Role::compute || node_hour(given, group.machine, market_of(group.machine)).total().is_whole();
  };
  return std::ranges::all_of(groups_of(spec), is_priced) ? given : load_prices(spec, given, findings);
}

// `plan` learns that size from the image.
std::optional<Finding> note_on_unsized_disks(const Spec& spec) {
  if (spec.provider != ProviderKind::aws) return std::nullopt;
  std::vector<GroupName> unsized;
  for (const Group& group : groups_of(spec)) {
    if (group.role == Role::compute && group.machine.aws.root.size_gib == 0) unsized.push_back(group.name);
  }
  if (unsized.empty()) return std::nullopt;
  return Finding{"disks_not_counted", Severity::note,
                 fmt::format("the cost leaves out the root volumes of {}, as only the image knows their size",
                             fmt::join(unsized, ", ")),
                 "set ComputeSettings.LocalStorage.RootVolume.Size to have them counted"};
}

Result<> check_page_path(const Arguments& arguments) {
  std::error_code unknown;
  for (const auto& input : {arguments.file, arguments.replay.trace, arguments.price_file}) {
    if (std::filesystem::equivalent(arguments.replay.page, input, unknown))
      return fail("usage", fmt::format("the page would overwrite {}", input), "give --html another name");
  }
  if (!std::filesystem::is_other(arguments.replay.page, unknown)) return {};
  return fail("usage", fmt::format("{} is not a plain file", arguments.replay.page), "give --html a file's name");
}

}  // namespace

Result<Outcome> replay_trace(const Arguments& arguments) {
  const ReplayOptions& options = arguments.replay;
  NEAP_TRY(check_page_path(arguments));
  ClusterFile file = NEAP_TRY(load_for_replay(arguments));
  if (!file.order) return failed(file.findings);
  const replay::Scenario scenario = NEAP_TRY(scenario_of(arguments, file.order->spec, file.findings));
  replay::Sweep sweep;
  if (!options.sweep.empty() || !options.page.empty())
    sweep = NEAP_TRY(replay::parse_sweep(options.sweep.empty() ? replay::usual_sweep : options.sweep, scenario));
  const Path source = options.trace == "-" ? "/dev/stdin" : options.trace;
  replay::Trace trace = replay::read_trace(options.trace == "-" ? "standard input" : options.trace,
                                           formats::yaml::to_utf8(NEAP_TRY(read_file(source))));
  if (has_errors(trace.findings)) return failed(trace.findings);

  const Prices prices = prices_for(scenario.spec, file.order->prices, file.findings);
  if (auto note = note_on_unsized_disks(scenario.spec); note && !prices.empty())
    file.findings.push_back(*std::move(note));
  const auto study = std::make_shared<const replay::Study>(
      replay::study_of(arguments.file, std::move(trace), scenario, sweep, prices));
  std::ranges::copy(study->findings, std::back_inserter(file.findings));
  if (study->as_written.all.jobs == 0 && sweep.variants.empty()) {
    file.findings.push_back(
        to_finding({"nothing_to_replay", "no job of the trace can run on this cluster", "see the warnings"}));
    return failed(file.findings);
  }
  if (!options.page.empty()) NEAP_TRY(write_atomically(options.page, replay::page_of(*study, file.findings)));
  return Outcome{.findings = file.findings,
                 .view = ReplayView{.study = study, .lists_jobs = options.lists_jobs, .page = options.page}};
}

}  // namespace neap::cli
