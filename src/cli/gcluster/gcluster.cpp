#include "cli/gcluster/gcluster.h"

#include <unistd.h>

#include <algorithm>

#include "cli/face.h"
#include "cli/gcluster/verbs.h"
#include "cli/output.h"
#include "cli/syntax/completion.h"

namespace neap::cli::gcluster {
namespace {

std::vector<Option> gathered(std::initializer_list<std::vector<Option>> lists) {
  std::vector<Option> all;
  for (const auto& list : lists) all.insert(all.end(), list.begin(), list.end());
  return all;
}

Syntax declare() {
  const std::vector<Option> global{
      {"--help", "-h", "", "Show this help"},
      {"--no-color", "", "", "No effect: neap prints no colours"},
      {"--download-dependencies", "", "", "No effect: neap needs neither Terraform nor Packer"}};
  const std::vector<Option> blueprint{{"BLUEPRINT", "", "", "A Cluster Toolkit blueprint", true}};
  const std::vector<Option> either{{"DEPLOYMENT_PATH", "", "", "A deployment's folder, or its blueprint", true}};
  const std::vector<Option> group{{"FOLDER", "", "", "A group's folder", true},
                                  {"--artifacts", "-a", "FOLDER", "No effect"}};
  const std::vector<Option> variables{{"--vars", "", "K=V,...", "Set the blueprint's variables"},
                                      {"--deployment-file", "-d", "FILE", "A file of the blueprint's variables"}};
  const std::vector<Option> expanding{
      {"--validation-level", "-l", "ERROR|WARNING|IGNORE",
       "What a validator's finding is (default: ERROR); IGNORE asks no cloud"},
      {"--skip-validators", "", "NAME,...", "Pass over these validators"},
      {"--backend-config", "", "K=V,...", "No effect: neap keeps no state"},
      {"--add-creator-label", "", "", "Label the resources with ghpc_creator, the user's name"}};
  const std::vector<Option> creating{{"--out", "-o", "FOLDER", "Where the deployment's folder goes"},
                                     {"--overwrite-deployment", "-w", "", "Overwrite that folder"},
                                     {"--force", "", "", "Also if neap did not make it"}};
  const std::vector<Option> applying{
      {"--auto-approve", "", "", "Do not ask"},
      {"--only", "", "GROUP,...", "Only these groups, among which are all of the cluster's"},
      {"--skip", "", "GROUP,...", "Not these groups, of which none is the cluster's"},
      {"--artifacts", "-a", "FOLDER", "Where expanded_blueprint.yaml is"},
      {"--json-output", "", "", "Print one JSON document, as neap --json does"}};
  return {.name = "gcluster",
          .summary = "The Cluster Toolkit's verbs and flags; also when neap is called gcluster or ghpc",
          .options = gathered({global, {{"--version", "-v", "", "Show the version"}}}),
          .verbs = {{"expand", "Write a blueprint out with its variables and wiring",
                     gathered({blueprint,
                               {{"--out", "-o", "FILE", "The file to write (default: expanded.yaml)"}},
                               variables,
                               expanding,
                               global})},
                    {"create", "Validate a blueprint and write its deployment folder",
                     gathered({blueprint, creating, variables, expanding, global})},
                    {"deploy", "Create the cluster, or bring it in line",
                     gathered({either, applying, creating, variables, expanding, global})},
                    {"destroy", "Delete the cluster, and the storage that its blueprint does not retain",
                     gathered({either,
                               applying,
                               {{"--robust", "", "", "No effect: neap deletes all that it made"}},
                               variables,
                               global})},
                    {"export-outputs", "Nothing to do: neap carries values between groups itself",
                     gathered({group, global})},
                    {"import-inputs", "Nothing to do: neap carries values between groups itself",
                     gathered({group, global})},
                    {"completion", "Print a shell's completion script",
                     gathered({{{"SHELL", "", "bash|zsh|fish", "The shell", true}}, global})}},
          .examples =
              "  gcluster create hpc-slurm.yaml --vars project_id=my-project\n  gcluster deploy hpc-slurm\n  gcluster "
              "destroy hpc-slurm"};
}

Result<Outcome> carry_out_verb(const std::string& called, const Invocation& given) {
  if (!given.surplus.empty())
    return fail("usage", fmt::format("unknown flag or argument {}", given.surplus[0]),
                given.verb != nullptr ? given.verb->name : "");
  if (given.has("--version"))
    return Outcome{.view = MessageView{fmt::format("{} version v1.95.0 (neap {})", called, neap_version())}};
  Order order{called, given, NEAP_TRY(arguments_from_environment(ProviderKind::gcp))};
  order.arguments.vars = given.all("--vars");
  order.arguments.deployment_file = given.value("--deployment-file");
  order.arguments.yes = given.has("--auto-approve");
  order.arguments.json = given.has("--json-output");
  const std::string& verb = given.verb->name;
  try {
    if (verb == "expand") return expand_blueprint(order);
    if (verb == "create") return create_folder(order);
    if (verb == "deploy") return deploy_cluster(order);
    if (verb == "destroy") return destroy_cluster(order);
  } catch (const std::exception& error) {
    return fail("bug", fmt::format("neap stopped unexpectedly: {}", error.what()), "report this as a bug");
  }
  return Outcome{.view = MessageView{verb == "completion" ? completion_script(given.value("SHELL"), called)
                                                          : given.verb->summary + "."}};
}

// Only a deletion that has begun becomes destroy: `neap down` keeps data, and a fix may count on that.
constexpr Rewording own_words[] = {{"add --project,", "add --vars project_id=ID,"},
                                   {"--yes", "--auto-approve"},
                                   {"neap down again", "destroy again"},
                                   {"neap up", "deploy"}};

void rephrase(Finding& finding, const std::string& called) {
  finding.fix = reworded(std::move(finding.fix), own_words);
  if (finding.code == "usage" && (finding.fix.empty() || syntax().verb(finding.fix) != nullptr))
    finding.fix = fmt::format("see {} {}{}--help", called, finding.fix, finding.fix.empty() ? "" : " ");
}

}  // namespace

const Syntax& syntax() {
  static const Syntax whole = declare();
  return whole;
}

int run(const std::string& called, std::span<const std::string> words) {
  const auto given = parse_words(syntax(), words, Dialect::cobra);
  if (given &&
      (given->has("--help") || (given->verb == nullptr && given->surplus.empty() && !given->has("--version")))) {
    const Syntax* verb = given->verb;
    return write_all(STDOUT_FILENO,
                     verb != nullptr ? help_of(*verb, called + " " + verb->name) : help_of(syntax(), called),
                     "the help")
               ? 0
               : 1;
  }
  const auto ran = given ? carry_out_verb(called, *given) : Failure(given.error());
  Outcome outcome = ran ? *ran : failed({to_finding(ran.error())});
  for (Finding& finding : outcome.findings) rephrase(finding, called);
  return print(outcome, given && given->has("--json-output")) && outcome.ok ? 0 : 1;
}

}  // namespace neap::cli::gcluster
