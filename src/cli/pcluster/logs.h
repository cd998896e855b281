#pragma once

// Logs in the shape of CloudWatch's streams. Pure.

#include <map>
#include <optional>
#include <span>

#include "base/clock.h"
#include "base/error.h"

namespace neap::cli::pcluster {

struct LogEvent {
  Time at;
  std::string message;
  bool operator==(const LogEvent&) const = default;
};

struct LogStream {
  std::string name;  // <host>.<instance>.<log>
  std::string node;
  std::vector<LogEvent> events;
};

// ISO 8601, from the year alone to milliseconds, and in UTC unless it has an offset.
std::optional<Time> parse_moment(std::string_view text);
// A line that does not begin with a time has that of the line before it, and the first has `since`.
std::vector<LogEvent> events_in(std::string_view log, Time since);
std::string stream_name(std::string_view address, std::string_view instance, std::string_view log);
// A node's boot log holds each instance that it has had.
std::vector<LogStream> boot_streams(const std::string& node, std::string_view log, Time since);

struct Window {
  std::optional<Time> start;
  std::optional<Time> end;  // not in it
};
std::vector<LogEvent> within(std::vector<LogEvent> events, const Window& window);

// Positions in a stream.
struct Page {
  std::size_t begin = 0;
  std::size_t end = 0;
  bool operator==(const Page&) const = default;
};
// A token is "f/N" for what comes from N on, or "b/N" for what comes before.
std::optional<Page> page_of(std::size_t size, std::size_t limit, bool from_head, std::string_view token);

// Contents by path, as a .tar.gz.
Result<std::string> archive_of(const std::map<std::string, std::string>& files, Time modified);

}  // namespace neap::cli::pcluster
