#include "cli/pcluster/log_replies.h"

#include <algorithm>

#include "base/text.h"
#include "cli/locate.h"

namespace neap::cli::pcluster {
namespace {

constexpr std::int64_t most_events = 10'000;

Result<Window> window_asked(const Request& request) {
  const auto read = [&](const std::string& flag) -> Result<std::optional<Time>> {
    if (!request.given.has(flag)) return std::nullopt;
    if (const auto moment = parse_moment(request.given.value(flag))) return moment;
    return bad_request(fmt::format(
        "{} must be in the ISO 8601 format: YYYY-MM-DDThh:mm:ssZ. (e.g. 1984-09-15T19:20:30Z or 1984-09-15).", flag));
  };
  const auto start = NEAP_TRY(read("--start-time"));
  const auto end = NEAP_TRY(read("--end-time"));
  if (start && end && *start >= *end) return bad_request("start_time filter must be earlier than end_time filter.");
  return Window{start, end};
}

std::map<std::string, std::string> files_of(const LogExport& logs, const Window& window, const std::string& folder) {
  std::map<std::string, std::string> files;
  for (const LogStream& stream : logs.streams) {
    std::string name = stream.name;
    std::ranges::replace(name, '/', '-');
    for (const auto& [at, message] : within(stream.events, window))
      files[fmt::format("{}/cloudwatch-logs/{}", folder, name)] += fmt::format("{} {}\n", format_time(at), message);
  }
  files[fmt::format("{}/{}-cfn-events", folder, logs.owner)] =
      logs.stack_events.dump(2, ' ', true, Document::error_handler_t::replace);
  return files;
}

}  // namespace

Reply streams_reply(std::span<const LogStream> streams, std::string_view arn) {
  Document list = Document::array();
  for (const LogStream& stream : streams) {
    if (stream.events.empty()) continue;
    const std::string first = format_time(stream.events.front().at);
    const std::string last = format_time(stream.events.back().at);
    list.push_back({{"logStreamArn", fmt::format("{}:log-stream:{}", arn, stream.name)},
                    {"firstEventTimestamp", first},
                    {"creationTime", first},
                    {"uploadSequenceToken", std::to_string(stream.events.size())},
                    {"logStreamName", stream.name},
                    {"lastEventTimestamp", last},
                    {"lastIngestionTime", last}});
  }
  return {{{"logStreams", list}}};
}

Result<Reply> events_reply(const Request& request, std::span<const LogStream> streams) {
  const Window window = NEAP_TRY(window_asked(request));
  const auto limit = request.given.has("--limit") ? parse_integer(request.given.value("--limit")) : most_events;
  if (!limit || *limit <= 0) return bad_request("'limit' must be a positive integer.");
  const std::string name = request.given.value("--log-stream-name");
  const auto stream = std::ranges::find(streams, name, &LogStream::name);
  if (stream == streams.end())
    return fail("not_found", fmt::format("The specified log stream {} does not exist.", name));
  const auto events = within(stream->events, window);
  const auto page =
      page_of(events.size(), *limit, request.is_true("--start-from-head"), request.given.value("--next-token"));
  if (!page) return bad_request("The specified nextToken is invalid.");
  Document list = Document::array();
  for (std::size_t i = page->begin; i < page->end; ++i)
    list.push_back({{"message", events[i].message}, {"timestamp", format_time(events[i].at)}});
  return Reply{{{"nextToken", fmt::format("f/{}", page->end)},
                {"prevToken", fmt::format("b/{}", page->begin)},
                {"events", list}}};
}

Result<Reply> export_reply(const Request& request, const LogExport& logs) {
  const Time time = now();
  std::string stamp = format_time(time).substr(0, std::string_view("2026-01-31T12:00").size());
  std::erase_if(stamp, [](unsigned char c) { return std::isdigit(c) == 0; });
  const std::string folder = fmt::format("{}-logs-{}", logs.owner, stamp);
  const std::string archive = NEAP_TRY(archive_of(files_of(logs, NEAP_TRY(window_asked(request)), folder), time));

  const Invocation& given = request.given;
  const bool has_file = given.has("--output-file");
  const bool wants_object = given.has("--bucket") && (!has_file || request.is_true("--keep-s3-objects"));
  if (wants_object && request.arguments.provider == ProviderKind::local) {
    remark("a local cluster has no S3, so the logs are not put in " + given.value("--bucket"));
  } else if (wants_object) {
    const std::string key = Path(given.value("--bucket-prefix")) / (folder + ".tar.gz");
    const std::string url = NEAP_TRY(logs.store.put_outside(given.value("--bucket"), key, archive));
    if (!has_file) return Reply{{{"url", url}}};
  }
  const Path home = NEAP_TRY(location_of(ProviderKind::local, "", "")).home;
  std::error_code unknown;
  const Path path = has_file ? absolute(Path(given.value("--output-file")), unknown).lexically_normal()
                             : home / "exports" / (folder + ".tar.gz");
  NEAP_TRY(make_directory(path.parent_path()));
  // Scripts may have printed secrets.
  NEAP_TRY(write_atomically(path, archive, {.mode = 0600}));
  return has_file ? Reply{{{"path", path.native()}}} : Reply{{{"url", "file://" + path.native()}}};
}

}  // namespace neap::cli::pcluster
