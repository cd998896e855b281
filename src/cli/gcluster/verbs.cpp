#include "cli/gcluster/verbs.h"

#include <algorithm>

#include "base/text.h"
#include "cli/down.h"
#include "cli/gcluster/folder.h"
#include "cli/gcluster/policy.h"
#include "cli/output.h"
#include "cli/scripts.h"
#include "cli/terminal.h"
#include "cli/up.h"
#include "cli/verbs.h"

namespace neap::cli::gcluster {
namespace {

constexpr auto instructions = R"(To make the cluster, or to bring it in line with this folder:

  {0} deploy {1}

To delete it, with its storage:

  {0} destroy {1}

neap runs no Terraform and keeps no state here, so the blueprint will do in this folder's place.
To reach the cluster: neap ssh {2})";

std::set<std::string> names_in(const Invocation& given, const std::string& flag) {
  std::set<std::string> names;
  for (const std::string& list : given.all(flag)) {
    for (const auto name : split(list, ',')) names.emplace(trim(name));
  }
  names.erase("");
  return names;
}

bool is_a_folder(const Path& path) {
  std::error_code unknown;
  return is_directory(path, unknown);
}

// A blueprint, with whatever overrides it.
struct Source {
  Arguments arguments;
  std::string content;
  Path folder;
  formats::Extras extras;
  formats::toolkit::Outline outline;
};

Result<Source> read_source(const Arguments& given, const Path& path) {
  Arguments arguments = given;
  arguments.file = path;
  std::error_code unknown;
  Source source{.content = NEAP_TRY(read_file(path, largest_file)), .folder = absolute(path, unknown).parent_path()};
  source.extras = NEAP_TRY(extras_for(arguments, source.folder));
  source.outline = NEAP_TRY(formats::toolkit::outline_of(path, source.content, source.extras));
  arguments.provider =
      arguments.provider.value_or(source.outline.is_for_local ? ProviderKind::local : ProviderKind::gcp);
  source.arguments = std::move(arguments);
  return source;
}

// What deploy and destroy are given.
Result<Source> read_either(const Order& order) {
  const Path path = order.given.value("DEPLOYMENT_PATH");
  if (!path_exists(path))
    return fail("no_deployment", fmt::format("there is no folder or file {}", path),
                "name the deployment's folder, or its blueprint");
  if (!is_a_folder(path)) return read_source(order.arguments, path);
  for (const char* flag : {"--vars", "--deployment-file", "--backend-config", "--out", "--add-creator-label"}) {
    if (order.given.has(flag))
      return fail("usage", fmt::format("{} goes with a blueprint, not with a folder", flag),
                  "name the blueprint instead");
  }
  if (has_terraform_state(path)) {
    return fail("terraform_deployment",
                fmt::format("Terraform has worked in {}, and neap does not take over what it made", path),
                "destroy that with the Toolkit's own gcluster, and create the deployment in a new folder");
  }
  const Path blueprint = blueprint_in(path, order.given.value("--artifacts"));
  if (!path_exists(blueprint))
    return fail("no_deployment", fmt::format("{} is no deployment folder, as there is no {}", path, blueprint),
                "run create first, or name the blueprint");
  return read_source(order.arguments, blueprint);
}

Result<std::vector<Finding>> ask_the_cloud(Arguments arguments, std::span<const Finding> known) {
  arguments.verb = Verb::check;
  arguments.online = true;
  auto findings = NEAP_TRY(check(arguments)).findings;
  std::erase_if(findings,
                [&](const Finding& each) { return std::ranges::count(known, each.message, &Finding::message) > 0; });
  return findings;
}

std::string creator_label() {
  std::string label = lower_case(environment_variable("USER").value_or("unknown")).substr(0, 63);
  std::ranges::replace_if(label, [](unsigned char c) { return std::isalnum(c) == 0 && c != '-'; }, '_');
  return label;
}

struct Expansion {
  std::vector<Finding> findings;
  Deployment deployment;  // empty if any finding is an error
};

// `verb` says whether the files that it names must be there.
Result<Expansion> validate_and_expand(const Order& order, Source source, Verb verb) {
  Validators validators{.skipped = names_in(order.given, "--skip-validators")};
  NEAP_TRY(check_validator_names(validators.skipped));
  validators.skipped.merge(source.outline.skipped_validators);
  if (order.given.has("--validation-level")) validators.level = order.given.value("--validation-level");

  Expansion expansion;
  const auto keeping_a_copy = [&](const std::string& path) -> Result<std::string> {
    std::string content = NEAP_TRY(source.extras.read_file(path));
    return expansion.deployment.files[path] = std::move(content);
  };
  source.arguments.verb = verb;
  const ClusterFile file = interpret(source.arguments, source.content, keeping_a_copy);
  expansion.findings = judge_offline(file.findings, validators);
  if (file.order && asks_the_cloud(validators) && source.arguments.provider != ProviderKind::local)
    std::ranges::move(judge_online(NEAP_TRY(ask_the_cloud(source.arguments, file.findings)), validators),
                      std::back_inserter(expansion.findings));
  if (order.given.has("--backend-config"))
    expansion.findings.push_back(
        {"not_needed", Severity::note, "--backend-config has no effect: neap keeps no state to store"});
  if (has_errors(expansion.findings)) return expansion;

  formats::toolkit::Additions additions{.folder = source.folder};
  if (order.given.has("--add-creator-label")) additions.labels["ghpc_creator"] = creator_label();
  expansion.deployment.expanded = NEAP_TRY(formats::toolkit::expand(source.content, source.extras, additions));
  return expansion;
}

Path folder_for(const Order& order, const Source& source) {
  return Path(order.given.value("--out")) / source.outline.deployment_name;
}

Result<Outcome> create_from(const Order& order, const Source& source) {
  auto [findings, deployment] = NEAP_TRY(validate_and_expand(order, source, Verb::up));
  if (has_errors(findings)) return failed(findings);
  const Path folder = folder_for(order, source);
  const std::string text =
      fmt::format(instructions, order.called, shell_quote(folder.native()), source.outline.deployment_name);
  deployment.instructions = text + "\n";
  NEAP_TRY(write_folder(folder, deployment,
                        order.given.has("--force")                  ? Overwrite::any_folder
                        : order.given.has("--overwrite-deployment") ? Overwrite::own_folder
                                                                    : Overwrite::nothing));
  return Outcome{.findings = findings, .view = MessageView{text}};
}

Result<std::vector<formats::toolkit::GroupOutline>> left_out_of(const Order& order, const Source& source) {
  return groups_left_out(source.outline, names_in(order.given, "--only"), names_in(order.given, "--skip"));
}

}  // namespace

Result<Outcome> expand_blueprint(const Order& order) {
  const Source source = NEAP_TRY(read_source(order.arguments, order.given.value("BLUEPRINT")));
  const auto [findings, deployment] = NEAP_TRY(validate_and_expand(order, source, Verb::check));
  if (has_errors(findings)) return failed(findings);
  const Path path = order.given.has("--out") ? order.given.value("--out") : "expanded.yaml";
  std::error_code unknown;
  // Such as /dev/stdout.
  NEAP_TRY(is_other(path, unknown) ? write_in_place(path, deployment.expanded)
                                   : write_atomically(path, deployment.expanded));
  tell(fmt::format("Wrote the expanded blueprint to {}.\n", path));
  return Outcome{.findings = findings};
}

Result<Outcome> create_folder(const Order& order) {
  return create_from(order, NEAP_TRY(read_source(order.arguments, order.given.value("BLUEPRINT"))));
}

Result<Outcome> deploy_cluster(const Order& order) {
  Source source = NEAP_TRY(read_either(order));
  NEAP_TRY(left_out_of(order, source));
  Path folder = order.given.value("DEPLOYMENT_PATH");
  if (!is_a_folder(folder)) {
    Outcome created = NEAP_TRY(create_from(order, source));
    if (!created.ok) return created;
    print_findings(created.findings);
    folder = folder_for(order, source);
    Arguments plain = order.arguments;
    plain.vars.clear();
    plain.deployment_file.clear();
    source = NEAP_TRY(read_source(plain, blueprint_in(folder)));
  }
  source.arguments.verb = Verb::up;
  source.arguments.skip_checks = true;  // create has run them, at the level that the user chose
  ClusterFile file = interpret(source.arguments, source.content, staged_files_of(folder));
  const auto left_out = NEAP_TRY(left_out_of(order, source));
  // create has told of the rest, at the lines of the user's own file.
  std::erase_if(file.findings, [&](const Finding& finding) {
    const auto holds_it = [&](const auto& group) {
      return finding.place && finding.place->line >= group.first_line && finding.place->line < group.next_line;
    };
    return finding.severity != Severity::error &&
           (finding.code != "unsupported" || std::ranges::any_of(left_out, holds_it));
  });
  return up_with(source.arguments, std::move(file));
}

Result<Outcome> destroy_cluster(const Order& order) {
  Source source = NEAP_TRY(read_either(order));
  NEAP_TRY(left_out_of(order, source));
  if (order.given.has("--robust"))
    print_findings(std::vector<Finding>{
        {"not_needed", Severity::note,
         "--robust has no effect: neap deletes all that it made, and no one else's firewall rules"}});
  Arguments& arguments = source.arguments;
  arguments.verb = Verb::down;
  arguments.name = source.outline.deployment_name;
  if (arguments.provider != ProviderKind::local) arguments.project = source.outline.project;
  return down_with(arguments, Habit::delete_storage);
}

}  // namespace neap::cli::gcluster
