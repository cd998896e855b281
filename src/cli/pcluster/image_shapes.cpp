#include "cli/pcluster/image_shapes.h"

#include "base/digest.h"
#include "cli/pcluster/standing.h"

namespace neap::cli::pcluster {
namespace {

using deploy::ImageState;

struct ImageWords {
  std::string_view build;
  std::string_view stack;
  std::string_view builder;
  std::string_view category;
};

constexpr ImageWords words_for(ImageState state) {
  switch (state) {
    case ImageState::building:
    case ImageState::checking: return {"BUILD_IN_PROGRESS", "CREATE_IN_PROGRESS", "BUILDING", "PENDING"};
    case ImageState::available:
    case ImageState::checked: return {"BUILD_COMPLETE", "CREATE_COMPLETE", "AVAILABLE", "AVAILABLE"};
    case ImageState::failed: return {"BUILD_FAILED", "CREATE_FAILED", "FAILED", "FAILED"};
    case ImageState::deleting: return {"DELETE_IN_PROGRESS", "DELETE_IN_PROGRESS", "DELETED", "PENDING"};
  }
  std::unreachable();
}

// Why it failed, or the step that it is at.
std::string reason_in(const ImageInfo& info) {
  if (info.state == ImageState::building && info.report) return info.report->step;
  std::vector<std::string> causes;
  for (const Finding& finding : info.findings) {
    if (finding.severity == Severity::error) causes.push_back(sentence_of(finding));
  }
  return fmt::format("{}", fmt::join(causes, "\n"));
}

Document image_tag_list(Tags tags, const ImageName& name) {
  tags["parallelcluster:image_id"] = name.text();
  tags["parallelcluster:version"] = release;
  Document list = Document::array();
  for (const auto& [key, value] : tags) list.push_back({{"value", value}, {"key", key}});
  return list;
}

}  // namespace

std::string ImageShapes::arn() const {
  return fmt::format("arn:neap:{}:{}::image/{}/{}", name_of(info.location.provider), info.location.region, info.name,
                     info.record ? info.record->token : "unknown");
}

std::string_view ImageShapes::category() const { return words_for(info.state).category; }

Document ImageShapes::summary() const {
  const ImageWords words = words_for(info.state);
  Document document{{"imageId", info.name.text()},
                    {"imageBuildStatus", words.build},
                    {"cloudformationStackStatus", words.stack},
                    {"cloudformationStackArn", arn()},
                    {"region", region},
                    {"version", release}};
  if (info.state == ImageState::available) document["ec2AmiInfo"] = {{"amiId", info.id}};
  return document;
}

Document ImageShapes::description() const {
  Document document = summary();
  document["imagebuilderImageStatus"] = words_for(info.state).builder;
  for (const char* key : {"imagebuilderImageStatusReason", "cloudformationStackStatusReason"})
    put_if_set(document, key, reason_in(info));
  const bool is_available = info.state == ImageState::available;
  if (is_available) document["ec2AmiInfo"].update({{"amiName", info.full_name}, {"state", "AVAILABLE"}});
  if (!info.record) return document;
  const ImageRecord& record = *info.record;
  document.update({{"imageConfiguration", {{"url", file_url}}},
                   {"imageBuildLogsArn", arn()},
                   {"creationTime", format_time(record.started)},
                   {"cloudformationStackCreationTime", format_time(record.started)},
                   {"cloudformationStackTags", image_tag_list(record.recipe.aws.build_tags, info.name)}});
  if (!is_available) return document;
  document["ec2AmiInfo"].update({{"architecture", name_of(record.recipe.architecture)},
                                 {"description", record.description()},
                                 {"tags", image_tag_list(record.recipe.aws.image_tags, info.name)}});
  return document;
}

Document ImageShapes::stack_events() const {
  Document events = Document::array();
  const auto add = [&](Time at, ImageState state, std::string_view reason) {
    const std::string_view status = words_for(state).stack;
    Document event{{"eventId", short_digest(fmt::format("{} {} {}", arn(), status, reason))},
                   {"physicalResourceId", arn()},
                   {"resourceStatus", status},
                   {"stackId", arn()},
                   {"stackName", info.name.text()},
                   {"logicalResourceId", info.name.text()},
                   {"resourceType", "AWS::CloudFormation::Stack"},
                   {"timestamp", format_time(at)}};
    put_if_set(event, "resourceStatusReason", reason);
    events.push_back(std::move(event));
  };
  if (!info.record) return events;
  const ImageRecord& record = *info.record;
  if (record.ended) add(*record.ended, info.state, reason_in(info));
  if (record.launched) add(*record.launched, ImageState::building, "the builder is launched");
  add(record.started, ImageState::building, "User Initiated");
  return events;
}

}  // namespace neap::cli::pcluster
