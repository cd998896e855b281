#include "provider/aws/services/log_shipper.h"

#include <fcntl.h>

#include "base/text.h"
#include "protocol/layout.h"
#include "provider/aws/services/cloudwatch.h"
#include "provider/aws/services/graph.h"
#include "slurm/config.h"

namespace neap::provider::aws {
namespace {

// A call takes 1 MiB, counting 26 bytes more for each line, and a byte that is not UTF-8 becomes three.
constexpr std::size_t bytes_per_batch = std::size_t{256} << 10;
constexpr int lines_per_batch = 10'000;
constexpr std::size_t most_waiting_bytes = std::size_t{16} << 20;
constexpr Duration metrics_period = 210s;  // so with one shipment a minute, within each of an alarm's five

double percent_used(double available, double total) { return total > 0 ? 100 * (1 - available / total) : 0; }

HeadMetrics measure_head(const LogOrder& order) {
  std::map<std::string_view, double> memory;
  const std::string table = read_file("/proc/meminfo").value_or("");
  for (const auto line : lines_of(table)) {
    if (const auto words = words_of(line); words.size() >= 2)
      memory[words[0]] = static_cast<double>(parse_integer(words[1]).value_or(0));
  }
  HeadMetrics metrics{.memory_percent = percent_used(memory["MemAvailable:"], memory["MemTotal:"]),
                      .usable_nodes = order.usable_nodes,
                      .nodes_up = order.nodes_up};
  for (const char* path : {"/", layout::volume}) {
    std::error_code unknown;
    const auto disk = std::filesystem::space(path, unknown);
    if (unknown) continue;
    metrics.disk_percent = std::max(
        metrics.disk_percent, percent_used(static_cast<double>(disk.available), static_cast<double>(disk.capacity)));
  }
  return metrics;
}

}  // namespace

std::string_view next_log_batch(std::string_view text) {
  const std::string_view most = text.substr(0, bytes_per_batch);
  std::size_t end = 0;
  for (int count = 0; count < lines_per_batch && most.find('\n', end) != std::string_view::npos; ++count)
    end = most.find('\n', end) + 1;
  return end == 0 && most.size() == bytes_per_batch ? most : most.substr(0, end);
}

Result<> LogShipper::send(const Site& site, const std::string& stream, std::string_view lines) {
  const Json place{{"logGroupName", log_group_name(site.cluster)}, {"logStreamName", stream}};
  Json request = place;
  const auto stamp = now().time_since_epoch().count();
  for (const auto line : lines_of(lines)) request["logEvents"].push_back({{"timestamp", stamp}, {"message", line}});
  if (!request.contains("logEvents")) return {};
  auto sent = ask_logs(site, "PutLogEvents", request);
  if (failed_with(sent, {"ResourceNotFoundException"})) {
    sent = ask_logs(site, "CreateLogStream", place);
    if (failed_with(sent, {"ResourceNotFoundException"})) sent.error().fix = "run neap up again";
    if (sent || failed_with(sent, {"ResourceAlreadyExistsException"})) sent = ask_logs(site, "PutLogEvents", request);
  }
  NEAP_TRY(sent);
  return {};
}

Result<> LogShipper::send_file(const Site& site, const std::string& stream, const Path& file) {
  const Path record = Path(layout::agent_state).parent_path() / "shipped" / stream;
  std::error_code absent;
  const auto size = static_cast<off_t>(file_size(file, absent));
  if (absent) return {};
  const Fd log = NEAP_TRY(open_file(file, O_RDONLY));
  off_t sent = parse_integer(read_file(record).value_or("")).value_or(0);
  if (sent > size) sent = 0;  // it has been rotated
  NEAP_TRY(make_directory(record.parent_path()));
  while (true) {
    const std::string text =
        read_tail(log, sent, std::min(size, sent + static_cast<off_t>(bytes_per_batch)), bytes_per_batch);
    const std::string_view batch = next_log_batch(text);
    if (batch.empty()) return {};
    NEAP_TRY(send(site, stream, batch));
    sent += std::ssize(batch);
    NEAP_TRY(write_atomically(record, std::to_string(sent)));
  }
}

Result<> LogShipper::ship(const Site& site, const LogOrder& order, const std::string& boot_lines) {
  if (!order.is_on) return {};
  const auto stream = [&](std::string_view name) { return fmt::format("{}.{}.{}", head_node, order.head, name); };
  keep_tail(boot_lines_ += boot_lines, most_waiting_bytes);
  // One stream for all nodes, as each would cost two calls for each node.
  for (std::string_view batch; !(batch = next_log_batch(boot_lines_)).empty(); boot_lines_.erase(0, batch.size()))
    NEAP_TRY(send(site, stream("boot"), batch));
  NEAP_TRY(send_file(site, stream("controller"), Path(layout::logs) / "controller.log"));
  NEAP_TRY(send_file(site, stream("slurmctld"), slurm::slurmctld_log));
  if (!next_metrics_.passed()) return {};
  NEAP_TRY(send(site, stream("metrics"), metrics_line(site.cluster, measure_head(order), now())));
  next_metrics_ = Deadline(metrics_period);
  return {};
}

}  // namespace neap::provider::aws
