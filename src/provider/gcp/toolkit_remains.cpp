#include "provider/gcp/toolkit_remains.h"

#include <algorithm>

#include "base/text.h"
#include "provider/gcp/inventory.h"

namespace neap::provider::gcp {
namespace {

constexpr std::string_view nat_addresses = "-nat-ips-";
constexpr std::string_view network_suffix = "-net";

const std::string& name_of(const Item& item) { return item.body["name"].text(); }

const std::string& label_of(const Item& item, std::string_view key) {
  return (item.kind == kind::instance_template ? item.body["properties"] : item.body)["labels"][key].text();
}

// Some labels of the Toolkit's are on neap's resources too, for the users' scripts.
bool is_neaps(const Item& item) { return stamp_on(item.body) || item.body["labels"][label::cluster].exists(); }

std::string dashed(std::string name) {
  std::ranges::replace(name, '_', '-');
  return name;
}

// The Toolkit's default slurm_cluster_name.
std::string short_name(const std::string& deployment) {
  std::string name;
  for (const unsigned char c : lower_case(deployment)) {
    if (std::isalpha(c) != 0 || (std::isdigit(c) != 0 && !name.empty())) name += static_cast<char>(c);
  }
  return name.substr(0, 10);
}

// Empty if the key is not one of slurm-gcp v5's.
std::string cluster_of_key(const std::string& key) {
  constexpr std::string_view middle = "-slurm-";
  const auto end = key.find(middle);
  if (end == std::string::npos || key.find('-') != end) return "";
  const std::string rest = key.substr(end + middle.size());
  return rest == "config" || rest == "devel" || rest.starts_with("tpl-") || rest.contains("-script-")
             ? key.substr(0, end)
             : "";
}

// v5's are <cluster>-<partition>-<job>-<n>.
bool is_policy_of(const std::string& cluster, const std::string& name) {
  const auto parts = split(name, '-');
  return parts[0] == cluster && (name.contains("-slurmgcp-managed-") ||
                                 (parts.size() == 4 && parse_integer(parts[2]) && parse_integer(parts[3])));
}

std::string network_before(const Item& item, std::string_view middle) {
  const auto end = name_of(item).rfind(middle);
  return end == std::string::npos ? "" : name_of(item).substr(0, end);
}

// The name of the network that an item's own name says that it belongs to.
std::string network_in_name(const Item& item) {
  if (item.kind == kind::address)
    return network_before(item, std::string(nat_addresses) + last_part(item.body["region"].text()) + "-");
  if (item.kind == kind::firewall) return network_before(item, "-fw-allow-");
  const bool has_nat = item.body["nats"].first()["name"].text().starts_with("cloud-nat-");
  return has_nat && name_of(item).ends_with("-router") ? network_before(item, "-router") : "";
}

std::vector<std::string> networks_of(const Item& item) {
  if (item.kind == kind::filestore || item.kind == kind::lustre) return {last_part(network_of_storage(item))};
  std::vector<std::string> names{last_part(item.body["network"].text())};
  for (const Value& each : item.body["networkInterfaces"].items()) names.push_back(last_part(each["network"].text()));
  return names;
}

bool holds_data(const Item& item) {
  const std::string& name = name_of(item);
  if (item.kind == kind::bucket) return !name.starts_with("slurm-") && !name.contains("-scripts-");
  if (item.kind == kind::disk) return !name.ends_with("-controller-save") && !item.body["sourceImage"].exists();
  return item.kind == kind::filestore || item.kind == kind::lustre;
}

class Deployment {
 public:
  Deployment(const std::string& name, const Project& project) : name_(dashed(name)), project_(project) {
    networks_ = {name_ + std::string(network_suffix)};
    for (const Item& item : project.items) {
      // A network with a name of its own is known by its addresses' labels, or else stands for its deployment.
      const std::string network = is_neaps(item) ? "" : network_in_name(item);
      if (!network.empty() && (is_labelled(item) || (network == name_ && item.kind == kind::address)))
        networks_.insert(network);
      if (is_labelled(item) && !label_of(item, "slurm_cluster_name").empty())
        clusters_.insert(label_of(item, "slurm_cluster_name"));
    }
    if (clusters_.empty()) clusters_.insert(short_name(name));
    // Two deployments can share a cluster's name, and then the living one has what is known by that alone.
    for (const Item& item : project.items) {
      if (item.kind != kind::instance || is_neaps(item) || is_labelled(item)) continue;
      clusters_.erase(label_of(item, "slurm_cluster_name"));
      if (name_of(item).ends_with("-controller")) clusters_.erase(network_before(item, "-controller"));
    }
  }

  // What shows that it is alive, if anything.
  std::optional<std::string> sign_of_life() const {
    for (const Item& item : project_.items) {
      const bool is_vm = item.kind == kind::instance;
      if (is_labelled(item) && is_vm && label_of(item, "slurm_instance_role") != "compute")
        return "its VM " + name_of(item) + " exists";
      if (!is_labelled(item) && (is_vm || holds_data(item)) && is_in_own_network(item))
        return fmt::format("the {} {} is in its network", item.kind, last_part(item.link));
    }
    return std::nullopt;
  }

  std::vector<Found> remains() const {
    std::set<std::string> networks_with_data;
    for (const Item& item : project_.items) {
      if (owns(item) && holds_data(item)) networks_with_data.insert(networks_of(item)[0]);
    }
    std::vector<Found> all;
    for (const Item& item : project_.items) {
      if (!owns(item) || is_held(item)) continue;
      const bool is_peering = is_peering_range(item);
      Found& found = all.emplace_back(
          Found{.key = {is_peering ? kind::peering : item.kind, last_part(item.link)}, .id = id_of(item)});
      found.stage = stage_of(found.key.kind);
      if (holds_data(item)) {
        found.marks.deletion = Deletion::keep;
        found.nature = Nature::data;
      }
      if ((is_peering && networks_with_data.contains(networks_of(item)[0])) ||
          (item.kind == kind::network && networks_with_data.contains(name_of(item))))
        found.nature = Nature::foundation;
    }
    for (const auto& key : project_.metadata_keys) {
      if (has_key(key)) all.push_back({.key = {metadata_kind, key}, .id = key, .stage = stage_of(metadata_kind)});
    }
    return all;
  }

 private:
  bool is_labelled(const Item& item) const {
    return !is_neaps(item) && dashed(label_of(item, "ghpc_deployment")) == name_;
  }
  bool has_key(const std::string& key) const {
    return !cluster_of_key(key).empty() && clusters_.contains(cluster_of_key(key));
  }

  // Not one that neap has since made under the same name.
  bool is_in_own_network(const Item& item) const {
    return std::ranges::any_of(project_.items, [&](const Item& each) {
      return each.kind == kind::network && owns(each) && std::ranges::count(networks_of(item), name_of(each)) > 0;
    });
  }

  bool owns(const Item& item) const {
    if (is_neaps(item)) return false;
    if (!label_of(item, "ghpc_deployment").empty()) return is_labelled(item);
    if (item.kind == kind::network) return networks_.contains(name_of(item));
    if (item.kind == kind::placement)
      return std::ranges::any_of(clusters_, [&](const auto& each) { return is_policy_of(each, name_of(item)); });
    if (item.kind == kind::subnetwork || name_of(item).starts_with("global-psconnect-ip-"))
      return is_in_own_network(item);
    return networks_.contains(network_in_name(item));
  }

  // An attached disk goes with its VM, or shows afterwards. Any VM in a file system's network may have mounted it.
  bool is_held(const Item& item) const {
    if (item.kind == kind::filestore || item.kind == kind::lustre) {
      return std::ranges::any_of(project_.items, [&](const Item& each) {
        return each.kind == kind::instance && !owns(each) &&
               std::ranges::count(networks_of(each), networks_of(item)[0]) > 0;
      });
    }
    return std::ranges::any_of(item.body["users"].texts(), [&](const std::string& user) {
      const auto holder = std::ranges::find(project_.items, link_of(user), &Item::link);
      return item.kind == kind::disk || holder == project_.items.end() || !owns(*holder);
    });
  }

  std::string name_;
  const Project& project_;
  std::set<std::string> networks_;
  std::set<std::string> clusters_;
};

// Those with labels first, so that they claim what could also be listed under a bare name.
std::vector<std::string> deployments_in(const Project& project) {
  std::set<std::string> labelled;
  std::set<std::string> named;
  for (const Item& item : project.items) {
    if (is_neaps(item)) continue;
    labelled.insert(label_of(item, "ghpc_deployment"));
    const std::string network = network_in_name(item);
    if (network.ends_with(network_suffix)) {
      named.insert(network.substr(0, network.size() - network_suffix.size()));
    } else if (item.kind == kind::address && label_of(item, "ghpc_deployment").empty()) {
      named.insert(network);
    }
  }
  std::vector<std::string> all(labelled.begin(), labelled.end());
  all.insert(all.end(), named.begin(), named.end());
  for (const auto& key : project.metadata_keys) all.push_back(cluster_of_key(key));
  std::erase(all, "");
  return all;
}

}  // namespace

Result<std::vector<Found>> remains_of(const std::string& deployment, const Project& project) {
  const Deployment recognised(deployment, project);
  if (const auto sign = recognised.sign_of_life()) {
    return fail("live", fmt::format("the deployment {} is still in use: {}", deployment, *sign),
                "destroy it with gcluster, or delete that first");
  }
  return recognised.remains();
}

std::vector<Remains> all_remains(const Project& project) {
  std::vector<Remains> all;
  std::set<std::pair<std::string, std::string>> claimed;
  for (const auto& name : deployments_in(project)) {
    const Deployment deployment(name, project);
    std::vector<Found> found = deployment.remains();
    std::erase_if(found, [&](const Found& each) { return !claimed.emplace(each.key.kind, each.id).second; });
    if (!found.empty() && !deployment.sign_of_life()) all.push_back({name, "toolkit", std::move(found)});
  }
  return all;
}

}  // namespace neap::provider::gcp
