// create-cluster, update-cluster and delete-cluster, up to the moment at which they return.

#include <algorithm>

#include "base/digest.h"
#include "cli/pcluster/change_set.h"
#include "cli/pcluster/target.h"
#include "cli/pcluster/validation.h"
#include "cli/pcluster/worker.h"
#include "cli/terminal.h"
#include "cli/verbs.h"
#include "formats/yaml/parse.h"

namespace neap::cli::pcluster {
namespace {

// A cluster file, read for a request.
struct Submission {
  std::string content;
  formats::yaml::Node tree;
  Arguments arguments;
  ClusterFile file;
};

formats::yaml::Node tree_of(std::string_view content) {
  formats::Report unheard("");
  return formats::yaml::parse(content, unheard).value_or(formats::yaml::Node{});
}

const formats::yaml::Node& member_of(const formats::yaml::Node& map, std::string_view key) {
  static const formats::yaml::Node none;
  const auto* const entry = map.find(key);
  return entry != nullptr ? entry->value : none;
}

Result<Submission> read_submission(const Request& request) {
  Submission submission{.arguments = request.arguments};
  Arguments& arguments = submission.arguments;
  arguments.verb = Verb::up;
  arguments.file = request.given.value("--cluster-configuration");
  auto content = read_file(arguments.file, largest_file);
  if (!content) return bad_request(fmt::format("File not found: '{}' ({})", arguments.file, content.error().cause));
  submission.content = *std::move(content);
  submission.tree = tree_of(submission.content);
  const std::string& own_region = member_of(submission.tree, "Region").text;
  const std::string asked = request.given.value("--region");
  if (!own_region.empty() && !asked.empty() && own_region != asked)
    return bad_request(
        fmt::format("region is set in both parameter ({}) and configuration ({}) and conflicts.", asked, own_region));
  if (arguments.provider != ProviderKind::local) {
    if (member_of(member_of(submission.tree, "Neap"), "Provider").text == "local")
      return bad_request(fmt::format("{} is for a local cluster; set NEAP_PROVIDER=local for this and later commands.",
                                     arguments.file));
    arguments.region = own_region.empty() ? region_asked(request) : own_region;
  }
  submission.file = interpret(arguments, submission.content);
  if (submission.file.format == "toolkit")
    return bad_request(fmt::format("{} is a blueprint; give it to gcluster.", arguments.file));
  return submission;
}

Tags tags_in(const formats::yaml::Node& tree) {
  Tags tags;
  for (const auto& tag : member_of(tree, "Tags").items) tags[member_of(tag, "Key").text] = member_of(tag, "Value").text;
  return tags;
}

void add_deletion_notes(const Spec& spec, std::vector<Finding>& findings) {
  for (const Mount& mount : spec.mounts) {
    const bool goes = mount.deletion == Deletion::remove || std::ranges::count(spec.disposable, mount.name) > 0;
    const auto* const fate = mount.aws_store.leaves_snapshot ? "deletes, after a snapshot,"
                             : goes                          ? "deletes, with its data,"
                                                             : "keeps";
    findings.push_back({.code = "deletion_policy",
                        .severity = Severity::note,
                        .message = fmt::format("delete-cluster {} the storage {} at {}. No update deletes it.", fate,
                                               mount.name, mount.path)});
  }
}

// Its findings join the file's. The cloud's checks can be mistaken, so their errors can be suppressed too.
Result<Prepared> prepare_submission(const Request& request, Submission& submission) {
  OnlineCheck online(submission.file.places, true);
  const bool skips_checks = std::ranges::count(request.given.all("--suppress-validators"), "ALL") > 0;
  auto prepared = prepare(submission.arguments, *submission.file.order, skips_checks ? nullptr : &online);
  auto found = online.take_findings();
  std::erase_if(found, [&](const Finding& each) { return suppresses(request, validator_of(each)); });
  const auto has_failed_with = [&](std::string_view code) { return !prepared && prepared.error().code == code; };
  if (has_failed_with("checks_failed") && !has_errors(found))
    prepared = prepare(submission.arguments, *submission.file.order);
  if (prepared) {
    std::ranges::copy(prepared->forecast.findings, std::back_inserter(found));
  } else if (!has_failed_with("cannot_change") && !has_failed_with("checks_failed")) {
    found.push_back(online.placed(to_finding(prepared.error())));
  }
  std::ranges::move(found, std::back_inserter(submission.file.findings));
  return prepared;
}

Result<Document> change_set(Target& target, const Submission& submission, const Result<Prepared>& prepared) {
  std::vector<Difference> differences;
  const auto file = file_of(target.seen);
  if (const auto stored = file ? NEAP_TRY(target.cluster.store->get(file->key)) : std::nullopt)
    differences = differences_between(tree_of(stored->content), submission.tree);
  // A script's content or neap itself may have changed; or `neap up` made the cluster, and no file is on record.
  if (differences.empty() && prepared) {
    for (const auto& change : prepared->plan.changes) differences.push_back({change.name, "-", change.reason});
    for (const auto& step : differences.empty() ? prepared->plan.steps : std::vector<deploy::Step>{})
      differences.push_back(
          {step.key.name, "-", fmt::format("{} the {}: {}", name_of(step.action), step.key.kind, step.reason)});
  }
  Document changes = Document::array();
  for (const auto& [parameter, current, requested] : differences)
    changes.push_back({{"parameter", parameter}, {"requestedValue", requested}, {"currentValue", current}});
  return changes;
}

Reply refused_update(const Error& refusal, const Document& changes) {
  Document errors = changes.empty() ? Document::array({Document::object()}) : changes;
  for (Document& error : errors) error["message"] = sentence_of(to_finding(refusal));
  return {{{"message", "Update failure"}, {"updateValidationErrors", errors}, {"changeSet", changes}}, true};
}

// `more` joins the reply.
std::function<void(const Operation&)> answering(const Request& request, Target& target, Document more) {
  return [&request, &target, more = std::move(more)](const Operation& operation) {
    target.seen.last = {operation, true};
    target.standing = Standing{operation.deed};
    Document body{{"cluster", target.summary()}};
    body.update(more);
    request.accept({body});
  };
}

Result<Reply> outcome_if_awaited(const Request& request, Target& target) {
  if (!request.given.has("--wait")) return Reply{};
  NEAP_TRY(target.look());
  if (!target.standing) return fail("no_such_cluster", fmt::format("Cluster '{}' was deleted meanwhile.", target.name));
  return Reply{NEAP_TRY(describe(target)),
               target.standing->stage != Stage::complete || target.standing->deed == Deed::deletion};
}

Result<Target> target_of(const Request& request, const Submission& submission) {
  const Arguments& arguments = submission.arguments;
  Target target = NEAP_TRY(
      look_at(request, NEAP_TRY(location_of(*arguments.provider, arguments.region, "")), ClusterName(arguments.name)));
  if (const std::string& own = member_of(submission.tree, "Region").text; !own.empty()) target.region = own;
  return target;
}

}  // namespace

Result<Reply> create_cluster(const Request& request) {
  Submission submission = NEAP_TRY(read_submission(request));
  std::vector<Finding>& findings = submission.file.findings;
  if (const Validation early = validate(request, findings); early.refuses) return invalid_reply(early, "cluster");
  Target target = NEAP_TRY(target_of(request, submission));
  if (target.standing) return fail("conflict", fmt::format("Cluster '{}' already exists.", target.name));
  add_deletion_notes(submission.file.order->spec, findings);
  auto prepared = prepare_submission(request, submission);
  const Validation validation = validate(request, findings);
  if (validation.refuses) return invalid_reply(validation, "cluster");
  if (!prepared) return Failure(prepared.error());
  if (request.is_true("--dryrun")) return dry_run_reply(validation);
  NEAP_TRY(bring_about(*prepared,
                       {.deed = Deed::creation,
                        .arn = arn_of(target.cluster.location, prepared->proposal.desired.spec, random_hex(12)),
                        .content = submission.content,
                        .tags = tags_in(submission.tree),
                        .rolls_back = request.is_true("--rollback-on-failure", true),
                        .accepted = answering(request, target, with_messages(Document::object(), validation).body)}));
  return outcome_if_awaited(request, target);
}

Result<Reply> update_cluster(const Request& request) {
  Submission submission = NEAP_TRY(read_submission(request));
  std::vector<Finding>& findings = submission.file.findings;
  if (const Validation early = validate(request, findings); early.refuses) return invalid_reply(early, "cluster");
  Request located = request;
  if (!submission.arguments.region.empty()) located.given.values["--region"] = {submission.arguments.region};
  Target target = NEAP_TRY(existing_target(located));
  if (const std::string& region = target.cluster.location.region; !region.empty())
    submission.file.order->spec.aws.region = region;
  if (target.seen.last.is_running || target.standing->deed == Deed::deletion)
    return bad_request(
        fmt::format("Cannot execute update while stack is in {} status.", target.standing->stack_status()));
  auto prepared = prepare_submission(request, submission);
  const Validation validation = validate(request, findings);
  if (validation.refuses) return invalid_reply(validation, "cluster");
  const Document changes = NEAP_TRY(change_set(target, submission, prepared));
  if (!prepared) return refused_update(prepared.error(), changes);
  const bool is_forced = request.is_true("--force-update");
  if (auto refusal = prepared->forecast.refusal; refusal && !(is_forced && refusal->code == "fleet_running")) {
    if (refusal->code == "fleet_running")
      refusal->fix = "stop it with update-compute-fleet, or set the strategy to DRAIN";
    return refused_update(*refusal, changes);
  }
  // The file that a cluster has already is also how a failure is put behind it.
  if (changes.empty() && !is_forced && target.standing->stage != Stage::failed)
    return bad_request("No changes found in your cluster configuration.");
  Reply reply = request.is_true("--dryrun") ? dry_run_reply(validation) : with_messages(Document::object(), validation);
  reply.body["changeSet"] = changes;
  if (reply.is_an_error) return reply;
  NEAP_TRY(bring_about(*prepared, {.deed = Deed::update,
                                   .arn = target.arn(),
                                   .content = submission.content,
                                   .tags = tags_in(submission.tree),
                                   .accepted = answering(request, target, reply.body)}));
  return outcome_if_awaited(request, target);
}

Result<Reply> delete_cluster(const Request& request) {
  Target target = NEAP_TRY(existing_target(request));
  const bool waits = request.given.has("--wait");
  const bool is_under_way = target.standing->deed == Deed::deletion && target.standing->stage == Stage::in_progress;
  if (is_under_way && !waits) return Reply{{{"cluster", target.summary()}}};
  const Demolition demolition = NEAP_TRY(plan_down(target.cluster, false, Habit::delete_storage));
  tell(describe_teardown(target.name, target.cluster.location, demolition.teardown, demolition.loses_home));
  const auto mark = DeletionMark::set(target);
  target.standing = Standing{Deed::deletion};
  NEAP_TRY(do_away_with(
      target,
      {.deed = Deed::deletion, .arn = target.arn(), .accepted = answering(request, target, Document::object())}));
  if (waits) return Reply{{{"message", fmt::format("Successfully deleted cluster '{}'.", target.name)}}};
  target.standing->stage = Stage::complete;
  return Reply{{{"cluster", target.summary()}}};
}

}  // namespace neap::cli::pcluster
