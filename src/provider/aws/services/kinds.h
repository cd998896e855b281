#pragma once

#include "provider/aws/kinds.h"
#include "provider/aws/services/graph.h"

namespace neap::provider::aws {

extern const Kind hosted_zone_kind, dns_records_kind, load_balancer_kind, target_group_kind, log_group_kind, alarm_kind,
    dashboard_kind, archive_kind;

// Each fails if its service cannot be asked.
Result<std::vector<Found>> list_hosted_zones(const Site& site);
Result<std::vector<Found>> list_load_balancers(const Site& site);
Result<std::vector<Found>> list_log_groups(const Site& site);
Result<std::vector<Found>> list_alarms(const Site& site);
Result<std::vector<Found>> list_dashboards(const Site& site);

// Whoever turns a service off need have no right to it and no route. Its failure counts only if the cluster uses it.
Result<std::vector<Found>> unless_unused(const Site& site, std::string_view kind, Result<std::vector<Found>> listed);
Result<bool> is_in_stored_graph(const Site& site, std::string_view kind);

// What the cluster puts into something of the user's has no marks of its own. A tag on the state volume leads to it.
Result<std::vector<Found>> find_pointers(const Site& site, std::string_view kind);
Result<> put_pointer(const Work& work, const std::string& digest);
Result<> drop_pointer(const Site& site, const Found& found);

}  // namespace neap::provider::aws
