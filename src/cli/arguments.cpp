#include "cli/arguments.h"

#include <CLI/CLI.hpp>
#include <algorithm>

#include "cli/syntax/syntax.h"

namespace neap::cli {
namespace {

// Flags that are checked and converted after parsing.
struct Raw {
  std::string provider;
  std::vector<std::string> maps;
};

class Grammar {
 public:
  Grammar(Arguments& arguments, Raw& raw) : arguments_(arguments), raw_(raw) {
    app.set_version_flag("--version", "neap " NEAP_VERSION);
    app.require_subcommand(0, 1);
    app.footer(
        "Examples:\n  neap init hello.yaml\n  neap up hello.yaml\n  neap exec hello -- srun -N2 hostname\n"
        "  neap down hello\n\nneap VERB --help tells more. Local clusters live in NEAP_HOME (default "
        "~/.local/state/neap).");
    add_common(app);
    add_file_verbs();
    add_name_verbs();
    add_health_verbs();
    add_replay_verb();
    add_image_verbs();
    add_manual_verbs();
  }

  CLI::App app{"neap turns a YAML file into an elastic Slurm cluster, and removes it without a trace.", "neap"};

 private:
  void add_common(CLI::App& to) {
    to.add_flag("--json", arguments_.json, "Print one JSON document, also on failure");
    to.add_flag("-y,--yes", arguments_.yes, "Answer every question with yes");
  }

  CLI::App& add_verb(Verb verb, const std::string& name, const std::string& does, const std::string& examples,
                     CLI::App* parent = nullptr) {
    CLI::App& command = *(parent != nullptr ? *parent : app)
                             .add_subcommand(name, does)
                             ->group("Verbs")
                             ->footer("Examples:\n" + examples);
    command.preparse_callback([this, verb](std::size_t) { arguments_.verb = verb; });
    add_common(command);
    command.add_option("--provider", raw_.provider, "Where the cluster is")->type_name("local|aws|gcp");
    command.add_option("--region", arguments_.region, "An AWS region")->type_name("NAME");
    command.add_option("--project", arguments_.project, "A Google Cloud project")->type_name("ID");
    return command;
  }

  CLI::App& with_file(CLI::App& command) {
    command.add_option("FILE", arguments_.file, "A ParallelCluster 3 file or a Cluster Toolkit blueprint")
        ->required()
        ->type_name("");
    command
        .add_option("--name", arguments_.name, "The cluster's name (default: the deployment's, else the file's stem)")
        ->type_name("NAME");
    command.add_option("--vars", arguments_.vars, "Set a blueprint's variables")
        ->type_name("K=V,...")
        ->allow_extra_args(false);
    command.add_option("-d,--deployment-file", arguments_.deployment_file, "A file of a blueprint's variables")
        ->type_name("FILE");
    command.add_option("--map", raw_.maps, "Where a local cluster finds remote scripts, and secrets")
        ->type_name("PREFIX=DIR")
        ->allow_extra_args(false);
    command.add_flag("--skip-scripts", arguments_.skip_scripts, "Run no custom action");
    command.add_option("--prices", arguments_.price_file, "Prices to use in place of the cloud's")->type_name("FILE");
    return command;
  }

  CLI::App& with_name(CLI::App& command) {
    command.add_option("NAME", arguments_.name, "The cluster's name")->required()->type_name("");
    return command;
  }

  void add_file_verbs() {
    CLI::App& init = add_verb(Verb::init, "init", "Write a starting file, by questions or flags",
                              "  neap init\n  neap init lab.yaml --instance-type c5.xlarge --max-nodes 16\n"
                              "  neap init lab.yaml --region eu-west-1 --vpc private");
    InitAnswers& answers = arguments_.answers;
    init.add_option("FILE", arguments_.file, "The file to write (default: cluster.yaml)")->type_name("");
    init.add_option("--queue", answers.queue, "The queue's name (default: batch)")->type_name("NAME");
    init.add_option("--instance-type", answers.instance_type, "Of the compute nodes (default: c5.large)")
        ->type_name("TYPE");
    init.add_option("--min-nodes", answers.min_nodes, "Nodes that are always up (default: 0)")->type_name("N");
    init.add_option("--max-nodes", answers.max_nodes, "Nodes in all (default: 8)")->type_name("N");
    init.add_option("--login-nodes", answers.login_nodes, "Login nodes (default: 0)")->type_name("N");
    CLI::Option* subnet = init.add_option("--subnet", answers.subnet, "For AWS: an existing subnet")->type_name("ID");
    init.add_option("--vpc", answers.vpc, "For AWS: make a VPC, whose compute nodes are public, or private behind NAT")
        ->check(CLI::IsMember({"public", "private"}).description(""))
        ->excludes(subnet)
        ->type_name("public|private");
    init.add_option("--zone", answers.zone, "Of that VPC (default: one that has the instance types)")
        ->type_name("NAME");

    with_file(add_verb(Verb::check, "check", "Validate a file; it calls no network without --online",
                       "  neap check cluster.yaml\n  neap check cluster.yaml --provider local --json\n"
                       "  neap check blueprint.yaml --project my-project --online"))
        .add_flag("--online", arguments_.online, "Also ask the cloud what would stop or limit the cluster");
    with_file(add_verb(Verb::plan, "plan", "Show what up would do; it changes nothing", "  neap plan cluster.yaml"));
    CLI::App& up =
        with_file(add_verb(Verb::up, "up", "Create a cluster, or bring it in line with its file",
                           "  neap up hello.yaml\n  neap up prod.yaml --provider local --skip-scripts --yes\n"
                           "  neap up prod.yaml --provider local --map s3://my-bucket=./scripts"));
    up.add_flag("--no-wait", arguments_.no_wait, "Return without waiting for the nodes to boot");
    up.add_flag("--skip-canaries", arguments_.skip_canaries,
                "Do not try changed images, scripts and mounts on one node first");
    up.add_flag("--skip-checks", arguments_.skip_checks, "Do not first run the checks of check --online");
    up.add_flag("--allow-unsupported", arguments_.allow_unsupported,
                "Go on without the settings that cannot be honoured");
  }

  void add_name_verbs() {
    with_name(add_verb(Verb::down, "down", "Delete a cluster and print a receipt",
                       "  neap down hello\n  neap down hello --delete-data --yes"))
        .add_flag("--delete-data", arguments_.delete_data, "Delete its shared storage too");
    CLI::App& leftovers =
        add_verb(Verb::leftovers, "leftovers", "List what clusters that no longer exist have left, other tools' too",
                 "  neap leftovers --region eu-west-1\n  neap leftovers --project my-project --delete old-deployment");
    CLI::Option* doomed =
        leftovers.add_option("--delete", arguments_.name, "Delete what this one has left")->type_name("DEPLOYMENT");
    leftovers.add_flag("--delete-data", arguments_.delete_data, "Delete its shared storage too")->needs(doomed);
    add_verb(Verb::list, "list", "List the clusters", "  neap list\n  neap list --json");
    with_name(add_verb(Verb::status, "status", "Show a cluster's nodes, capacity and problems",
                       "  neap status hello\n  neap status hello --watch\n  neap status hello --json"))
        .add_flag("--watch", arguments_.watch, "Keep a live view on the screen, until q is pressed");
    CLI::App& exec = with_name(add_verb(Verb::exec, "exec", "Run a command in a cluster, as its user",
                                        "  neap exec hello -- sinfo\n  neap exec hello -- sbatch < job.sh\n"
                                        "  neap exec hello --node login-1 --root -- sh -c 'ps ax | wc -l'"));
    exec.add_option("COMMAND", arguments_.command, "A program and its arguments, after --")->type_name("");
    exec.add_option("--node", arguments_.node, "Where to run it (default: head)")->type_name("NODE");
    exec.add_flag("--root", arguments_.as_root, "Run it as root");
    CLI::App& ssh = with_name(add_verb(Verb::ssh, "ssh", "Open a shell in a cluster, as its user",
                                       "  neap ssh hello\n  neap ssh hello --node login-1"));
    ssh.add_option("COMMAND", arguments_.command, "A command line for that shell, after --")->type_name("");
    ssh.add_option("--node", arguments_.node, "A node or a login pool (default: a login node for a shell, else head)")
        ->type_name("NODE");
    with_name(add_verb(Verb::logs, "logs", "Show a node's boot log, also after the node is gone",
                       "  neap logs hello\n  neap logs hello --node batch-dy-small-1"))
        .add_option("--node", arguments_.node, "Whose log (default: head)")
        ->type_name("NODE");
  }

  void add_health_verbs() {
    with_name(add_verb(Verb::why, "why", "Say why a job waits, or why a node is as it is",
                       "  neap why hello 17\n  neap why hello batch-dy-small-1"))
        .add_option("JOB|NODE", arguments_.target, "A job's id or a node's name")
        ->required()
        ->type_name("");
    CLI::App& doctor = add_verb(Verb::doctor, "doctor", "Find lost capacity, also in a cluster that neap did not make",
                                "  neap doctor hello\n  sudo neap doctor --fix       # on any head node\n  neap doctor "
                                "--from nodes.txt  # saved from: scontrol show nodes");
    CLI::Option* name =
        doctor.add_option("NAME", arguments_.name, "A neap cluster (default: the Slurm on PATH)")->type_name("");
    CLI::Option* fix = doctor.add_flag("--fix", arguments_.fix, "Apply the cures that can harm no job");
    doctor.add_option("--from", arguments_.file, "Saved output of scontrol show nodes, or - for standard input")
        ->type_name("FILE")
        ->excludes(name)
        ->excludes(fix);
    with_name(add_verb(Verb::events, "events", "Show what neap did, and why",
                       "  neap events hello\n  neap events hello --node batch-dy-small-1 --json"))
        .add_option("--node", arguments_.node, "Only those of this node")
        ->type_name("NODE");
    with_name(add_verb(Verb::stop, "stop",
                       "Terminate the compute nodes and launch none; running batch jobs are requeued",
                       "  neap stop hello"))
        .add_flag("--no-wait", arguments_.no_wait, "Return before the instances are gone");
    with_name(add_verb(Verb::start, "start", "Undo stop, and end any backoff", "  neap start hello"))
        .add_flag("--no-wait", arguments_.no_wait, "Return before the static nodes have booted");
    CLI::App& inject = with_name(add_verb(Verb::inject, "inject", "Rehearse a failure on a local cluster",
                                          "  neap inject hello no-capacity batch/small\n  neap inject hello reclaim "
                                          "batch-dy-small-1\n  neap inject hello clear all"));
    inject
        .add_option("FAULT", arguments_.fault, "no-capacity NODESET, kill NODE, hang NODE, reclaim NODE, or clear all")
        ->required()
        ->type_name("");
    inject.add_option("TARGET", arguments_.target, "A node, a nodeset as queue/resource, or all")
        ->required()
        ->type_name("");
  }

  void add_replay_verb() {
    CLI::App& replay =
        add_verb(Verb::replay, "replay", "Simulate a job history on a cluster: its waits and its cost",
                 "  neap replay cluster.yaml jobs.txt --prices prices.yaml\n"
                 "  neap replay cluster.yaml jobs.swf --sweep ScaledownIdletime=1,5,30 --html replay.html");
    ReplayOptions& options = arguments_.replay;
    replay.add_option("FILE", arguments_.file, "A ParallelCluster 3 file or a Cluster Toolkit blueprint")
        ->required()
        ->type_name("");
    replay
        .add_option("TRACE", options.trace,
                    "Output of sacct --parsable2, or the Standard Workload Format; - for standard input")
        ->required()
        ->type_name("");
    replay.add_option("--sweep", options.sweep, "Also replay with each of these values of one setting")
        ->type_name("SETTING=A,B,...");
    replay
        .add_option("--html", options.page,
                    "Write a page with the timeline and the sweep (default: of ScaledownIdletime)")
        ->type_name("FILE");
    replay
        .add_option("--boot-time", options.boot_time,
                    "From a launch until a node takes jobs (default: 3m; on local 2s)")
        ->type_name("TIME");
    replay.add_flag("--jobs", options.lists_jobs, "List each job's wait and cost");
    replay.add_option("--prices", arguments_.price_file, "Prices to use in place of the cloud's")->type_name("FILE");
    replay.add_option("--vars", arguments_.vars, "Set a blueprint's variables")
        ->type_name("K=V,...")
        ->allow_extra_args(false);
    replay.add_option("-d,--deployment-file", arguments_.deployment_file, "A file of a blueprint's variables")
        ->type_name("FILE");
  }

  void add_image_verbs() {
    CLI::App* image = app.add_subcommand("image", "Build, check, list and delete machine images")->group("Verbs");
    image->require_subcommand(1)->footer("Examples:\n  neap image build image.yaml\n  neap image list");
    add_common(*image);
    CLI::App& build =
        add_verb(Verb::image_build, "build", "Build an image, and refuse it if it has lost a driver",
                 "  neap image build image.yaml\n  neap image build image.yaml --name lab-v2 --no-wait", image);
    build.add_option("FILE", arguments_.file, "A ParallelCluster image configuration")->required()->type_name("");
    build.add_option("--name", arguments_.name, "The image's name (default: the file's stem)")->type_name("NAME");
    build.add_option("--map", raw_.maps, "Where remote scripts are on this machine")
        ->type_name("PREFIX=DIR")
        ->allow_extra_args(false);
    build.add_flag("--no-wait", arguments_.no_wait, "Return once the builder is launched");
    build.add_flag("--allow-unsupported", arguments_.allow_unsupported,
                   "Go on without the settings that cannot be honoured");
    CLI::App& check = add_verb(Verb::image_check, "check", "Boot any image once, and see whether it suits a cluster",
                               "  neap image check ami-0123456789abcdef0 --for cluster.yaml", image);
    check.add_option("IMAGE", arguments_.image, "Its name, id or link, or a root directory")->required()->type_name("");
    check.add_option("--for", arguments_.file, "The cluster's file")->required()->type_name("FILE");
    check
        .add_option("--instance-type", arguments_.instance_type,
                    "What to boot (default: the smallest with a GPU, else the head's)")
        ->type_name("TYPE");
    check.add_option("--vars", arguments_.vars, "Set a blueprint's variables")
        ->type_name("K=V,...")
        ->allow_extra_args(false);
    check.add_option("-d,--deployment-file", arguments_.deployment_file, "A file of a blueprint's variables")
        ->type_name("FILE");
    const auto with_image = [&](CLI::App& command) {
      return command.add_option("IMAGE", arguments_.name, "The image's name")->type_name("");
    };
    with_image(add_verb(Verb::image_list, "list", "Show the images and builds, or one; it finishes those that are done",
                        "  neap image list\n  neap image list lab-v2 --region eu-west-1 --json", image));
    with_image(add_verb(Verb::image_logs, "logs", "Show what a build has printed", "  neap image logs lab-v2", image))
        ->required();
    CLI::App& remove = add_verb(Verb::image_delete, "delete", "Delete an image, or end its build",
                                "  neap image delete lab-v2", image);
    with_image(remove)->required();
    remove.add_flag("--force", arguments_.force, "Even if it is in use or shared");
  }

  void add_manual_verbs() {
    CLI::App& completion = add_verb(Verb::completion, "completion", "Print a shell's completion script",
                                    "  source <(neap completion bash)\n  neap completion fish pcluster | source");
    completion.add_option("SHELL", arguments_.target, "The shell")->required()->type_name("bash|zsh|fish");
    completion.add_option("COMMAND", arguments_.name, "The name that neap is called by (default: neap)")
        ->type_name("neap|pcluster|gcluster|ghpc");
    add_verb(Verb::man, "man", "Print the man page's source", "  neap man | man -l -");
    // They read their own arguments, and only if they come first.
    app.add_subcommand("pcluster", "AWS ParallelCluster's verbs, flags and JSON")
        ->group("In place of other tools")
        ->allow_extras();
    app.add_subcommand("gcluster", "The Cluster Toolkit's verbs and flags")
        ->alias("ghpc")
        ->group("In place of other tools")
        ->allow_extras();
  }

  Arguments& arguments_;
  Raw& raw_;
};

Syntax syntax_of(const CLI::App& app) {
  constexpr std::string_view heading = "Examples:\n";
  const std::string footer = app.get_footer();
  Syntax syntax{.name = app.get_name(), .summary = app.get_description()};
  if (footer.starts_with(heading)) syntax.examples = footer.substr(0, footer.find("\n\n")).substr(heading.size());
  for (const CLI::Option* option : app.get_options()) {
    const bool is_a_flag = !option->get_lnames().empty();
    syntax.options.push_back({.name = is_a_flag ? "--" + option->get_lnames()[0] : option->get_name(true),
                              .letter = option->get_snames().empty() ? "" : "-" + option->get_snames()[0],
                              .value = option->get_items_expected_max() == 0 ? "" : option->get_type_name(),
                              .help = option->get_description(),
                              .is_required = option->get_required()});
  }
  for (const CLI::App* verb : app.get_subcommands({})) syntax.verbs.push_back(syntax_of(*verb));
  return syntax;
}

Failure misuse(std::string cause, const CLI::App& app) {
  const auto verbs = app.get_subcommands();
  return fail("usage", std::move(cause),
              fmt::format("see neap {}--help", verbs.empty() ? "" : verbs[0]->get_name() + " "));
}

Result<> convert(const Raw& raw, const CLI::App& app, Arguments& arguments) {
  if (!raw.provider.empty()) {
    arguments.provider = parse_provider(raw.provider);
    if (!arguments.provider) return misuse(fmt::format("--provider is local, aws or gcp, not {}", raw.provider), app);
  }
  if (!arguments.region.empty() && arguments.provider == ProviderKind::local)
    return misuse("a local cluster has no --region", app);
  if (!arguments.project.empty() && arguments.provider.value_or(ProviderKind::gcp) != ProviderKind::gcp)
    return misuse("only a cluster on Google Cloud has a --project", app);
  for (const auto& map : raw.maps) {
    const auto parsed = parse_map(map);
    if (!parsed)
      return misuse(fmt::format("--map takes PREFIX=DIR, such as s3://my-bucket=./scripts, not {}", map), app);
    arguments.maps.push_back(*parsed);
  }
  if (app.got_subcommand("pcluster") || app.got_subcommand("gcluster"))
    return misuse("no flag of neap's goes before it", app);
  const bool takes_command = arguments.verb == Verb::exec || arguments.verb == Verb::ssh;
  if (!takes_command && !arguments.command.empty()) return misuse("only exec and ssh take a command after --", app);
  if (arguments.command.empty() && (arguments.verb == Verb::exec || (takes_command && arguments.json))) {
    return misuse("a command is missing, as in: neap exec hello -- sinfo", app);
  }
  return {};
}

}  // namespace

std::string_view neap_version() { return NEAP_VERSION; }

Syntax native_syntax() {
  Arguments unused;
  Raw raw;
  return syntax_of(Grammar(unused, raw).app);
}

std::optional<ScriptMap> parse_map(std::string_view text) {
  const auto equals = text.find('=');
  if (equals == std::string::npos || equals + 1 == text.size()) return std::nullopt;
  if (!text.substr(0, equals).contains("://") && !text.starts_with("arn:") && !text.starts_with("projects/"))
    return std::nullopt;
  return ScriptMap{.prefix = std::string(text.substr(0, equals)), .directory = std::string(text.substr(equals + 1))};
}

bool asks_for_json(const std::vector<std::string>& argv) {
  const auto end = std::ranges::find(argv, "--");
  return std::find(argv.begin(), end, "--json") != end;
}

Result<Arguments> parse_arguments(const std::vector<std::string>& argv) {
  Arguments arguments;
  Raw raw;
  Grammar grammar(arguments, raw);
  CLI::App& app = grammar.app;
  // What follows -- is kept from the parser, which would read brackets and commas in it.
  const auto dashes = std::ranges::find(argv, "--");
  try {
    app.parse(std::vector<std::string>(std::make_reverse_iterator(dashes), argv.rend() - 1));
  } catch (const CLI::CallForVersion& asked) {
    return Arguments{.help = fmt::format("{}\n", asked.what())};
  } catch (const CLI::CallForHelp&) {
    return Arguments{.help = app.help()};
  } catch (const CLI::ParseError& error) {
    if (arguments.verb == Verb::exec && dashes == argv.end())
      return misuse(fmt::format("{} (put -- before the command)", error.what()), app);
    if (app.got_subcommand("image") && app.get_subcommand("image")->get_subcommands().empty())
      return misuse("image takes one of build, check, list, logs and delete", app);
    if (!app.get_subcommands().empty() || argv[1].starts_with('-')) return misuse(error.what(), app);
    if (argv[1] == "help") return Arguments{.help = app.help()};
    return misuse(fmt::format("neap has no verb {}", argv[1]), app);
  }
  if (app.get_subcommands().empty()) return misuse("a verb is missing, such as init, up, status or down", app);
  if (dashes != argv.end()) arguments.command.insert(arguments.command.end(), dashes + 1, argv.end());
  NEAP_TRY(convert(raw, app, arguments));
  return arguments;
}

}  // namespace neap::cli
