#include "cli/pcluster/pcluster.h"

#include <unistd.h>

#include <algorithm>

#include "base/text.h"
#include "cli/face.h"
#include "cli/output.h"
#include "cli/pcluster/images.h"
#include "cli/pcluster/target.h"
#include "cli/pcluster/validation.h"
#include "cli/terminal.h"
#include "cli/verbs.h"
#include "formats/spelling.h"

namespace neap::cli::pcluster {
namespace {

using Options = std::vector<Option>;

struct VerbEntry {
  Syntax syntax;
  Result<Reply> (*run)(const Request&) = nullptr;
};

Options operator+(Options some, const Options& more) {
  some.insert(some.end(), more.begin(), more.end());
  return some;
}

Options flag(std::string name, std::string value, std::string help) {
  return {{.name = std::move(name), .value = std::move(value), .help = std::move(help)}};
}
Options boolean(std::string name, std::string help) { return flag(std::move(name), "true|false", std::move(help)); }
Options needed(std::string name, std::string letter, std::string value, std::string help) {
  return {{std::move(name), std::move(letter), std::move(value), std::move(help), true}};
}
Options several(std::string name, std::string value, std::string help) {
  return {{.name = std::move(name), .value = std::move(value), .help = std::move(help), .takes_several = true}};
}

// The flags that several verbs have.
struct Shared {
  Options bare{{"--help", "-h", "", "Show this help"}, {"--debug", "", "", "Show neap's own code for an error"}};
  Options regional = Options{{"--region", "-r", "NAME", "An AWS region"}} + bare;
  Options usual = flag("--query", "JMESPATH", "Print only this of the result") + regional;
  Options paged = flag("--next-token", "TOKEN", "Where an earlier answer broke off") + usual;
  Options cluster = needed("--cluster-name", "-n", "NAME", "The cluster's name");
  Options image = needed("--image-id", "-i", "ID", "The image's name");
  Options wait{{.name = "--wait", .help = "Return when it has ended", .is_hidden = true}};
  Options validated =
      several("--suppress-validators", "VALIDATOR",
              "ALL, or type:NAME, to pass over those warnings, and the cloud's checks") +
      flag("--validation-failure-level", "INFO|WARNING|ERROR", "The least that refuses it (default: ERROR)") +
      boolean("--dryrun", "Only validate; a success is reported as an error");
  Options timed =
      flag("--start-time", "TIME", "From this time on, in ISO 8601") + flag("--end-time", "TIME", "Before this time");
  Options events = needed("--log-stream-name", "", "NAME", "The stream") +
                   boolean("--start-from-head", "The earliest events instead of the latest") +
                   flag("--limit", "N", "At most so many") + timed + paged;
  Options filters =
      several("--filters", "FILTER", "Name=private-dns-name,Values=HOST or Name=node-type,Values=HeadNode");
  Options exported = flag("--bucket", "NAME", "An S3 bucket for the archive") +
                     flag("--bucket-prefix", "PREFIX", "Its folder there") +
                     flag("--output-file", "FILE", "Where to write the archive") +
                     boolean("--keep-s3-objects", "With --output-file, put it in the bucket too") + timed + regional;
};

Result<Reply> dcv_connect(const Request& request) {
  NEAP_TRY(existing_target(request));
  return fail("unsupported", "neap starts no DCV server",
              "start one in a custom action, and forward its port with pcluster ssh -L");
}

Result<Reply> configure(const Request& request) {
  Arguments arguments = request.arguments;
  arguments.verb = Verb::init;
  arguments.file = request.given.value("--config");
  arguments.region = NEAP_TRY(place_asked(request)).region;
  auto written = init(arguments);
  if (!written && written.error().code == "no_subnet")
    written.error().fix = "run configure on a terminal, where it asks; or run neap init with --subnet or --vpc";
  const Outcome outcome = NEAP_TRY(std::move(written));
  if (!outcome.ok) return invalid_reply(validate(request, outcome.findings), "cluster");
  print_findings(outcome.findings);
  NEAP_TRY(write_all(STDOUT_FILENO, to_text(outcome), "the result"));
  return Reply{};
}

Result<Reply> show_version(const Request& /*request*/) { return Reply{{{"version", release}}}; }

std::vector<VerbEntry> cluster_verbs(const Shared& with) {
  const Options file = needed("--cluster-configuration", "-c", "FILE", "The cluster's file");
  return {
      {{"list-clusters", "List the clusters",
        several("--cluster-status",
                "CREATE_IN_PROGRESS|CREATE_FAILED|CREATE_COMPLETE|DELETE_IN_PROGRESS|DELETE_FAILED|UPDATE_IN_PROGRESS|"
                "UPDATE_COMPLETE|UPDATE_FAILED",
                "Only those") +
            with.paged},
       list_clusters},
      {{"create-cluster", "Begin to create a cluster",
        with.cluster + file + with.validated +
            boolean("--rollback-on-failure", "End its instances if that fails (default: true)") + with.wait +
            with.usual},
       create_cluster},
      {{"describe-cluster", "Show how far a cluster is, and why it failed", with.cluster + with.usual},
       describe_cluster},
      {{"update-cluster", "Begin to bring a cluster in line with its file",
        with.cluster + file + with.validated +
            boolean("--force-update", "Also without a change, or with the fleet running") + with.wait + with.usual},
       update_cluster},
      {{"delete-cluster", "Begin to delete a cluster, and the storage that its file does not retain",
        with.cluster + with.wait + with.usual},
       delete_cluster},
      {{"describe-compute-fleet", "Show whether the compute fleet runs", with.cluster + with.usual},
       describe_compute_fleet},
      {{"update-compute-fleet", "Start or stop the compute fleet",
        with.cluster + needed("--status", "", "START_REQUESTED|STOP_REQUESTED|ENABLED|DISABLED", "Which") + with.usual},
       update_compute_fleet},
      {{"describe-cluster-instances", "List a cluster's instances",
        with.cluster + flag("--node-type", "HeadNode|ComputeNode|LoginNode", "Only those") +
            flag("--queue-name", "NAME", "Only this queue's") + with.paged},
       describe_cluster_instances},
      {{"delete-cluster-instances", "Terminate a cluster's compute nodes",
        with.cluster + boolean("--force", "Succeed also if there is no such cluster") + with.usual},
       delete_cluster_instances},
      {{"list-cluster-log-streams", "List a cluster's logs", with.cluster + with.filters + with.paged},
       list_cluster_log_streams},
      {{"get-cluster-log-events", "Show one of a cluster's logs", with.cluster + with.events}, get_cluster_log_events},
      {{"get-cluster-stack-events", "Show the steps of a cluster's creation, updates and deletion",
        with.cluster + with.paged},
       get_cluster_stack_events},
      {{"export-cluster-logs", "Save a cluster's logs as a .tar.gz", with.cluster + with.filters + with.exported},
       export_cluster_logs},
      {{"ssh", "Open a shell on the head node; other arguments go to ssh",
        with.cluster + boolean("--dryrun", "Only print the command") + with.regional},
       open_ssh},
      {{"dcv-connect", "Refused: neap starts no DCV server",
        with.cluster + flag("--key-path", "FILE", "An SSH key") + flag("--show-url", "", "Only print the URL") +
            flag("--login-node-ip", "ADDRESS", "A login node") + with.regional},
       dcv_connect},
      {{"configure", "Write a starting file, as neap init does",
        needed("--config", "-c", "FILE", "The file to write") + with.regional},
       configure},
      {{"version", "Show the release of ParallelCluster whose interface this is", with.bare}, show_version}};
}

std::vector<VerbEntry> image_verbs(const Shared& with) {
  return {{{"list-images", "List the images that neap has built, or builds",
            needed("--image-status", "", "AVAILABLE|PENDING|FAILED", "Which") + with.paged},
           list_custom_images},
          {{"build-image", "Begin to build an image",
            with.image + needed("--image-configuration", "-c", "FILE", "The image's file") + with.validated +
                boolean("--rollback-on-failure", "Delete a failed builder even if the file keeps it (default: false)") +
                with.wait + with.usual},
           build_custom_image},
          {{"describe-image", "Show how far an image is, and why it failed", with.image + with.usual},
           describe_custom_image},
          {{"delete-image", "Delete an image, or end its build",
            with.image + boolean("--force", "Even if it is in use or shared") + with.usual},
           delete_custom_image},
          {{"list-image-log-streams", "List a build's logs", with.image + with.paged}, list_image_log_streams},
          {{"get-image-log-events", "Show a build's log", with.image + with.events}, get_image_log_events},
          {{"get-image-stack-events", "Show when a build began and ended", with.image + with.paged},
           get_image_stack_events},
          {{"export-image-logs", "Save a build's log as a .tar.gz", with.image + with.exported}, export_image_logs},
          {{"list-official-images", "List ParallelCluster's newest images",
            flag("--os", "NAME", "Only those of this Image.Os") + flag("--architecture", "NAME", "x86_64 or arm64") +
                with.usual},
           list_official_images}};
}

const std::vector<VerbEntry>& verb_table() {
  static const std::vector<VerbEntry> table = [] {
    auto all = cluster_verbs({});
    std::ranges::move(image_verbs({}), std::back_inserter(all));
    return all;
  }();
  return table;
}

Result<> check_values(const Invocation& given) {
  if (!given.surplus.empty() && given.verb->name != "ssh")
    return bad_request(fmt::format("Invalid arguments {}", fmt::join(given.surplus, " ")));
  for (const Option& option : given.verb->options) {
    if (!given.has(option.name)) continue;
    const std::string value = given.value(option.name);
    if (option.value == "true|false" && !equal_ignoring_case(value, "true") && !equal_ignoring_case(value, "false"))
      return bad_request(fmt::format("Wrong type, expected 'boolean' for parameter '{}'", option.name.substr(2)));
    if ((option.letter == "-n" || option.letter == "-i") &&
        (value.size() < 2 || !formats::is_word(value, "-") || std::isalpha(static_cast<unsigned char>(value[0])) == 0))
      return bad_request(
          fmt::format("'{}' does not match '^[a-zA-Z][a-zA-Z0-9-]+$' - '{}'", value, option.name.substr(2)));
  }
  if (given.value("--cluster-name").size() > 60) return bad_request("a cluster's name has at most 60 characters.");
  if (given.has("--region") && !formats::is_word(given.value("--region"), "-"))
    return bad_request(fmt::format("invalid or unsupported region '{}'", given.value("--region")));
  // Only a log is ever given in parts.
  if (given.has("--next-token") && !given.has("--log-stream-name"))
    return bad_request("The specified nextToken is invalid.");
  return {};
}

Result<Reply> answer(Request& request) {
  NEAP_TRY(check_values(request.given));
  NEAP_TRY(check_suppressions(request));
  if (request.given.has("--query")) {
    auto query = jmespath::parse(request.given.value("--query"));
    if (!query) return bad_request("Invalid query string: " + query.error().cause);
    request.query = *std::move(query);
  }
  request.arguments = NEAP_TRY(arguments_from_environment(ProviderKind::aws));
  request.arguments.provider = request.arguments.provider.value_or(ProviderKind::aws);
  request.arguments.name = request.given.value(request.given.has("--image-id") ? "--image-id" : "--cluster-name");
  try {
    const std::string& verb = request.given.verb->name;
    return std::ranges::find(verb_table(), verb, [](const VerbEntry& each) { return each.syntax.name; })->run(request);
  } catch (const std::exception& error) {
    return fail("bug", fmt::format("neap stopped unexpectedly: {}", error.what()), "report this as a bug");
  }
}

int respond(Request& request) {
  const auto reply = answer(request);
  if (!reply && request.given.has("--debug")) remark("the error's code is " + reply.error().code);
  return request.print(reply ? *reply : error_reply(reply.error()));
}

int refuse_usage(const std::string& verb, std::string_view cause) {
  const std::string path = verb.empty() ? "pcluster" : "pcluster " + verb;
  tell(fmt::format("usage: {}\n{}: error: {}\n", usage_of(verb.empty() ? syntax() : *syntax().verb(verb), path), path,
                   cause));
  return 2;
}

}  // namespace

const Syntax& syntax() {
  static const Syntax whole = [] {
    Syntax command{.name = "pcluster",
                   .summary = "AWS ParallelCluster's verbs, flags and JSON; also when neap is called by that name",
                   .options = {Shared().bare.front()},
                   .examples =
                       "  pcluster create-cluster -n lab -c cluster.yaml\n  pcluster describe-cluster -n lab --query "
                       "clusterStatus\n"
                       "  NEAP_PROVIDER=local ./my-script.sh    # rehearses on this machine"};
    for (const VerbEntry& entry : verb_table()) command.verbs.push_back(entry.syntax);
    return command;
  }();
  return whole;
}

int run(std::span<const std::string> words) {
  auto given = parse_words(syntax(), words, Dialect::argparse);
  if (!given) return refuse_usage(given.error().fix, given.error().cause);
  const Syntax* verb = given->verb;
  if (given->has("--help"))
    return write_all(STDOUT_FILENO,
                     verb != nullptr ? help_of(*verb, "pcluster " + verb->name) : help_of(syntax(), "pcluster"),
                     "the help")
               ? 0
               : 1;
  if (verb == nullptr) return refuse_usage("", "the following arguments are required: operation");
  Request request{.given = *std::move(given)};
  if (verb->option("--wait") == nullptr) return respond(request);
  const auto status = Caller::serve([&](Caller& caller) {
    request.caller = &caller;
    return respond(request);
  });
  return status ? *status : request.print(error_reply(status.error()));
}

}  // namespace neap::cli::pcluster
