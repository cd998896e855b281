#pragma once

// What neap says to CloudWatch.

#include "base/json.h"
#include "protocol/store_documents.h"
#include "provider/aws/site.h"

namespace neap::provider::aws {

Result<Json> ask_logs(const Site& site, std::string_view operation, const Json& request);

// What the head measures, and reports through its logs.
struct HeadMetrics {
  double memory_percent = 0;
  double disk_percent = 0;
  int usable_nodes = 0;
  int nodes_up = 0;
};

// The rest is pure.

// A log line from which CloudWatch takes metrics, so that the head needs no endpoint for those.
std::string metrics_line(const ClusterName& cluster, const HeadMetrics& metrics, Time now);
// Members of PutMetricAlarm. `name` is "head-health", "head-cpu", "head-memory" or "head-disk".
Parameters alarm_settings(std::string_view name, const ClusterName& cluster, const std::string& head);
// Dashboards have not long had tags, so its marks are a paragraph of it.
std::string dashboard_body(const Spec& spec, const std::string& head, const Tags& marks);
Tags marks_in_dashboard(std::string_view body);

}  // namespace neap::provider::aws
