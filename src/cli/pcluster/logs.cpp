#include "cli/pcluster/logs.h"

#include <zlib.h>

#include <algorithm>
#include <array>

#include "base/text.h"
#include "provider/cloud/dates.h"

namespace neap::cli::pcluster {
namespace {

constexpr std::size_t tar_block = 512;

// POSIX's ustar.
std::string tar_entry(std::string_view path, std::string_view content, char type, Time modified) {
  std::string header(tar_block, '\0');
  const auto put = [&](std::size_t offset, std::string_view text) { header.replace(offset, text.size(), text); };
  put(0, path.substr(0, 100));
  put(100, "0000644");
  put(108, "0000000");
  put(116, "0000000");
  put(124, fmt::format("{:011o}", content.size()));
  put(136, fmt::format("{:011o}", modified.time_since_epoch() / 1s));
  put(148, "        ");
  header[156] = type;
  put(257, "ustar");
  put(263, "00");
  unsigned sum = 0;
  for (const char c : header) sum += static_cast<unsigned char>(c);
  put(148, fmt::format("{:06o}{}", sum, '\0'));
  return header + std::string(content) + std::string((tar_block - content.size() % tar_block) % tar_block, '\0');
}

// A pax record, whose length counts its own digits.
std::string path_record(std::string_view path) {
  const std::string rest = fmt::format(" path={}\n", path);
  std::size_t length = rest.size();
  while (length != rest.size() + std::to_string(length).size()) ++length;
  return std::to_string(length) + rest;
}

Result<std::string> gzipped(std::string bytes) {
  constexpr int with_gzip_header = MAX_WBITS + 16;
  z_stream stream{};
  if (deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, with_gzip_header, MAX_MEM_LEVEL, Z_DEFAULT_STRATEGY) !=
      Z_OK)
    return system_failure("compress the logs", ENOMEM);
  std::string packed(deflateBound(&stream, bytes.size()), '\0');
  stream.next_in = reinterpret_cast<Bytef*>(bytes.data());
  stream.avail_in = static_cast<uInt>(bytes.size());
  stream.next_out = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_out = static_cast<uInt>(packed.size());
  const bool is_whole = deflate(&stream, Z_FINISH) == Z_STREAM_END && stream.total_in == bytes.size();
  packed.resize(stream.total_out);
  deflateEnd(&stream);
  if (!is_whole) return system_failure("compress the logs", EFBIG);
  return packed;
}

}  // namespace

std::optional<Time> parse_moment(std::string_view text) {
  constexpr std::string_view earliest = "0000-01-01T00:00:00";
  const std::size_t zone = std::min({text.find_first_of("Z+"), text.find('-', 10), text.size()});
  const std::size_t dot = std::min(text.find('.'), zone);
  if (std::ranges::count(std::array<std::size_t, 6>{4, 7, 10, 13, 16, 19}, dot) == 0) return std::nullopt;
  std::string seconds = fmt::format("{}{}", text.substr(0, dot), earliest.substr(dot));
  if (seconds[10] == ' ') seconds[10] = 'T';
  const std::string fraction = dot < zone ? std::string(text.substr(dot + 1, zone - dot - 1)) : "";
  const auto whole = provider::parse_timestamp(seconds + (zone == text.size() ? "Z" : std::string(text.substr(zone))));
  // The round trip refuses a 13th month, and a 30th of February.
  const auto in_utc = provider::parse_timestamp(seconds + "Z");
  if (!whole || !in_utc || !format_time(*in_utc).starts_with(seconds) ||
      fraction.find_first_not_of("0123456789") != std::string::npos)
    return std::nullopt;
  return *whole + Duration(parse_integer((fraction + "000").substr(0, 3)).value_or(0));
}

std::vector<LogEvent> events_in(std::string_view log, Time since) {
  std::vector<LogEvent> events;
  for (const auto line : lines_of(log)) {
    std::string_view stamp = line.substr(0, line.find_first_of(" ]"));
    if (stamp.starts_with('[')) stamp.remove_prefix(1);
    if (stamp.size() >= std::string_view("2026-01-31T12:00:00").size()) since = parse_moment(stamp).value_or(since);
    events.push_back({since, std::string(line)});
  }
  return events;
}

std::string stream_name(std::string_view address, std::string_view instance, std::string_view log) {
  return fmt::format("ip-{}.{}.{}", fmt::join(split(address, '.'), "-"), instance, log);
}

std::vector<LogStream> boot_streams(const std::string& node, std::string_view log, Time since) {
  std::vector<LogStream> streams;
  for (LogEvent& event : events_in(log, since)) {
    const auto words = words_of(event.message);
    const bool begins = words.size() == 5 && words[1] == "booting" && words[3] == "at" && parse_moment(words[0]);
    // The start of a long log is dropped.
    std::string name = begins            ? stream_name(words[4], words[2], "boot")
                       : streams.empty() ? node + ".unknown.boot"
                                         : streams.back().name;
    if (streams.empty() || streams.back().name != name) streams.push_back({std::move(name), node});
    streams.back().events.push_back(std::move(event));
  }
  return streams;
}

std::vector<LogEvent> within(std::vector<LogEvent> events, const Window& window) {
  std::erase_if(events, [&](const LogEvent& event) {
    return (window.start && event.at < *window.start) || (window.end && event.at >= *window.end);
  });
  return events;
}

std::optional<Page> page_of(std::size_t size, std::size_t limit, bool from_head, std::string_view token) {
  std::size_t edge = from_head ? 0 : size;
  if (!token.empty()) {
    const auto position =
        token.starts_with("f/") || token.starts_with("b/") ? parse_integer(token.substr(2)) : std::nullopt;
    if (!position || *position < 0) return std::nullopt;
    edge = std::min<std::size_t>(*position, size);
    from_head = token[0] == 'f';
  }
  return from_head ? Page{edge, edge + std::min(limit, size - edge)} : Page{edge - std::min(limit, edge), edge};
}

Result<std::string> archive_of(const std::map<std::string, std::string>& files, Time modified) {
  std::string tar;
  for (const auto& [path, content] : files) {
    if (path.size() > 100) tar += tar_entry("PaxHeader", path_record(path), 'x', modified);
    tar += tar_entry(path, content, '0', modified);
  }
  return gzipped(tar + std::string(2 * tar_block, '\0'));
}

}  // namespace neap::cli::pcluster
