#include "fleet/metrics.h"

namespace neap::fleet {
namespace {

std::string label(std::string_view name, std::string_view value) {
  std::string text = fmt::format("{}=\"", name);
  for (const char c : value) {
    if (c == '"' || c == '\\' || c == '\n') text += '\\';
    text += c == '\n' ? 'n' : c;
  }
  return text + '"';
}

// Samples by their labels.
using Samples = std::map<std::string, double>;

std::string family(std::string_view name, std::string_view type, std::string_view help, const Samples& samples) {
  std::string text = fmt::format("# HELP neap_{0} {1}\n# TYPE neap_{0} {2}\n", name, help, type);
  for (const auto& [labels, value] : samples)
    text += labels.empty() ? fmt::format("neap_{} {}\n", name, value)
                           : fmt::format("neap_{}{{{}}} {}\n", name, labels, value);
  return text;
}

}  // namespace

std::string render_metrics(const Status& status, const Counters& counters) {
  Samples configured;
  Samples usable;
  for (const auto& [group, capacity] : status.nodesets) {
    configured[label("nodeset", group.text())] = capacity.configured;
    usable[label("nodeset", group.text())] = capacity.usable;
  }
  Samples instances;
  for (const auto& node : status.nodes)
    ++instances[label("role", name_of(node.role)) + "," + label("condition", node.condition)];
  Samples findings;
  Samples named;
  for (const auto& finding : status.findings) {
    const std::string labels = label("code", finding.code) + "," + label("severity", name_of(finding.severity));
    ++findings[labels];
    if (finding.count > 0) named[labels] += finding.count;
  }
  Samples events;
  for (const auto& [code, count] : counters.events) events[label("code", code)] = static_cast<double>(count);
  const auto last_pass = static_cast<double>(counters.last_pass.time_since_epoch() / 1s);
  return family("nodes_configured", "gauge", "Compute nodes that the cluster's file has.", configured) +
         family("nodes_usable", "gauge", "Those that Slurm can give a job.", usable) +
         family("instances", "gauge", "Nodes that have an instance.", instances) +
         family("findings", "gauge", "What neap status reports.", findings) +
         family("finding_nodes", "gauge", "The nodes that those findings name.", named) +
         family("events_total", "counter", "Events, counted once for each of their nodes.", events) +
         family("passes_total", "counter", "Passes of the controller.", {{"", static_cast<double>(counters.passes)}}) +
         family("pass_seconds_total", "counter", "The time that they took.", {{"", counters.pass_seconds}}) +
         family("last_pass_timestamp_seconds", "gauge", "When the last one ended.", {{"", last_pass}});
}

}  // namespace neap::fleet
