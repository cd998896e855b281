#include "formats/toolkit/toolkit.h"

#include <algorithm>

#include "formats/toolkit/cluster.h"
#include "formats/toolkit/gcp/fates.h"
#include "formats/toolkit/gcp/site.h"
#include "formats/toolkit/versions.h"
#include "formats/toolkit/wiring.h"

namespace neap::formats::toolkit {
namespace {

bool has_role(const WiredModule& wired, ModuleRole role) {
  return wired.module->type != nullptr && wired.module->type->role == role;
}

bool is_controller(const WiredModule& wired) {
  return has_role(wired, ModuleRole::controller_v5) || has_role(wired, ModuleRole::controller_v6);
}

// All that these modules take anything from, themselves included.
std::set<std::size_t> reached_from(std::vector<std::size_t> pending, const Wired& wired) {
  std::set<std::size_t> reached;
  while (!pending.empty()) {
    const std::size_t index = pending.back();
    pending.pop_back();
    const WiredModule& each = wired.modules[index];
    if (reached.insert(index).second && each.module->type != nullptr)
      pending.insert(pending.end(), each.sources.begin(), each.sources.end());
  }
  return reached;
}

void report_outsider(const Module& module, bool is_on_gcp, Report& report) {
  const std::string id = excerpt(module.id);
  switch (module.type->role) {
    case ModuleRole::controller_v5:
    case ModuleRole::controller_v6:
      return report.warning(
          module.position,
          {"unsupported", fmt::format("{} is a second cluster's controller, and neap makes only the first", id),
           "give each cluster a blueprint of its own, or go on with up --allow-unsupported"});
    case ModuleRole::node_group_v5:
    case ModuleRole::partition_v5:
    case ModuleRole::login_v5:
    case ModuleRole::nodeset:
    case ModuleRole::nodeset_tpu:
    case ModuleRole::partition_v6:
    case ModuleRole::login_v6:
      return report.warning(
          module.position,
          {"unused_module", fmt::format("{} is not connected to the controller, so it is left out", id),
           "add it to the use of its partition or of the controller, or remove it"});
    case ModuleRole::startup_script:
    case ModuleRole::storage:
    case ModuleRole::cloud:
      return report.note(module.position, is_on_gcp ? Error{"not_needed", id + " has no effect: no Slurm node runs it",
                                                            "nothing to change"}
                                                    : not_rehearsed(id + ", which no Slurm node uses,"));
  }
}

void add_gcp_caveats(const Blueprint& blueprint, const Value& controller, Wired& wired) {
  const Value named = controller["slurm_cluster_name"];
  const Value::Map cluster{{"project_id", controller["project_id"]},
                           {"deployment_name", Value::of_text(wired.deployment_name)},
                           {"slurm_cluster_name",
                            named.is(Kind::null) ? Value::of_text(name_from_deployment(wired.deployment_name)) : named},
                           {"labels", wired.labels}};
  for (WiredModule& each : wired.modules) {
    if (each.module->type == nullptr) continue;
    const auto origin_of = [&](std::string_view input) {
      if (each.module->settings.find(input) != nullptr) return Origin::setting;
      // These two are there for other modules.
      const bool is_common = input == "labels" || input == "region";
      return !is_common && blueprint.vars.contains(std::string(input)) ? Origin::variable : Origin::elsewhere;
    };
    report_gcp_fates(*each.module->type, {each.inputs, "", each.caveats}, cluster, origin_of);
  }
}

std::string first_zone(const Wired& wired) {
  for (const WiredModule& each : wired.modules) {
    if (const Value zone = each.inputs["zone"]; zone.is(Kind::text)) return zone.text();
  }
  return {};
}

void report_validators(const Blueprint& blueprint, bool is_on_gcp, Report& report) {
  for (const yaml::Node& name : blueprint.cloud_validators) {
    const std::string what = "the validator " + excerpt(name.text);
    report.note(name.position, is_on_gcp ? Error{"not_needed", what + " has no effect: neap has checks of its own",
                                                 "run them with check --online"}
                                         : not_rehearsed(what));
  }
}

void report_modules(Wired& wired, const std::set<std::size_t>& in_cluster, bool is_on_gcp, Report& report) {
  for (std::size_t index = 0; index < wired.modules.size(); ++index) {
    WiredModule& each = wired.modules[index];
    if (each.module->type == nullptr) continue;
    // A cloud makes these whether or not a node uses them.
    const bool is_made = is_on_gcp && (has_role(each, ModuleRole::cloud) || has_role(each, ModuleRole::storage));
    const bool belongs = is_made || in_cluster.contains(index);
    if (has_role(each, ModuleRole::cloud) && !is_on_gcp) {
      report.note(each.module->position,
                  not_rehearsed(fmt::format("{} ({})", excerpt(each.module->id), each.module->type->path)));
    } else if (!belongs && !in_cluster.empty()) {
      report_outsider(*each.module, is_on_gcp, report);
    }
    report.absorb(std::move(each.caveats), belongs ? Severity::note : Severity::error);
  }
}

// Terraform refuses to delete a protected Filestore, and a bucket with objects unless it is forced.
bool is_retained(const WiredModule& storage) {
  const auto flag = [](const Value& value, bool otherwise) {
    const auto converted = convert(value, Kind::flag);
    return converted && converted->is(Kind::flag) ? converted->flag() : otherwise;
  };
  const std::string_view path = storage.module->type->path;
  if (path.ends_with("/cloud-storage-bucket")) return !flag(storage.inputs["force_destroy"], false);
  return path.contains("pre-existing") || flag(storage.inputs["deletion_protection"]["enabled"], false) ||
         !flag(storage.inputs["auto_delete_disk"], true);
}

std::vector<std::string> disposable_storage(const Wired& wired, const Spec& spec) {
  std::vector<std::string> names;
  for (const WiredModule& each : wired.modules) {
    if (!has_role(each, ModuleRole::storage) || is_retained(each)) continue;
    names.push_back(each.module->id);
    for (const Mount& mount : spec.mounts) {
      if (mount.name.starts_with(each.module->id + "/")) names.push_back(mount.name);
    }
  }
  return names;
}

}  // namespace

void read_toolkit(const yaml::Node& root, const Extras& extras, Reading& reading, Report& report) {
  Blueprint blueprint = read_blueprint(root, report);
  override_variables(blueprint, extras, report);
  if (reading.spec->provider == ProviderKind::aws) {
    report.error(
        root.position,
        {"wrong_provider", "a Cluster Toolkit blueprint describes Google Cloud's machines, so it cannot run on AWS",
         "use --provider local, or describe the cluster in ParallelCluster's format"});
  }
  // All else that could be said of such a blueprint follows from this.
  if (report_mixed_versions(blueprint, report)) return;
  Evaluator evaluator(report);
  const bool is_on_gcp = reading.spec->provider == ProviderKind::gcp;
  GcpSite site{.is_v5 = std::ranges::any_of(blueprint.modules, [](const Module& module) {
                 return module.type != nullptr && module.type->role == ModuleRole::controller_v5;
               })};
  const Workshop workshop{extras, evaluator, report, is_on_gcp ? &site : nullptr};
  Wired wired = wire(blueprint, reading.spec->provider, workshop);
  report_validators(blueprint, is_on_gcp, report);
  const auto controller = std::ranges::find_if(wired.modules, is_controller);
  if (controller == wired.modules.end()) {
    report_modules(wired, {}, is_on_gcp, report);
    if (!blueprint.is_whole) return;
    return report.error(
        root.position,
        {"not_a_cluster_file", "the blueprint has no Slurm controller, and neap makes only Slurm clusters",
         "add a module schedmd-slurm-gcp-v6-controller, or deploy this one with gcluster"});
  }

  ClusterModules modules{.deployment_name = wired.deployment_name,
                         .is_v5 = has_role(*controller, ModuleRole::controller_v5),
                         .controller = Fields(controller->inputs, "", report)};
  std::vector<std::size_t> roots{static_cast<std::size_t>(controller - wired.modules.begin())};
  for (std::size_t index = 0; index < wired.modules.size(); ++index) {
    const WiredModule& each = wired.modules[index];
    if (!has_role(each, ModuleRole::login_v5) || each.inputs["controller_instance_id"].text() != controller->module->id)
      continue;
    roots.push_back(index);
    modules.v5_logins.emplace_back(each.inputs, "", report);
  }
  if (is_on_gcp) add_gcp_caveats(blueprint, controller->inputs, wired);
  report_modules(wired, reached_from(roots, wired), is_on_gcp, report);
  site.zone = first_zone(wired);
  // It has none if the blueprint was too large to evaluate.
  if (controller->inputs.is(Kind::map)) describe_cluster(modules, workshop, reading);
  reading.spec->gcp = std::move(site.settings);
  reading.spec->disposable = disposable_storage(wired, *reading.spec);
}

}  // namespace neap::formats::toolkit
