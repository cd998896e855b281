#include <algorithm>

#include "base/json_library.h"
#include "base/text.h"
#include "formats/parallelcluster/rules.h"
#include "formats/spelling.h"

namespace neap::formats::parallelcluster {
namespace {

// The head, each login pool and each queue.
std::vector<Setting> node_sections(const Setting& file) {
  std::vector<Setting> all{file["HeadNode"]};
  for (const Setting& list : {file["LoginNodes"]["Pools"], file["Scheduling"]["SlurmQueues"]})
    std::ranges::move(list.items(), std::back_inserter(all));
  return all;
}

void check_system(const Rules& rules) {
  const Setting& file = rules.file();
  const Setting setting = file["Image"]["Os"];
  const auto os = setting.text();
  if (!os) return;
  const auto has_image = [](const Setting& section) { return section["Image"]["CustomAmi"].is_set(); };
  if (os->starts_with("rocky") && !rules.is_for_local() && !has_image(file) &&
      !std::ranges::all_of(node_sections(file), has_image))
    rules.own_limit("OsCustomAmi", setting, fmt::format("is {}, of which no image is published", *os),
                    "add Image.CustomAmi");
  if (const Setting intel = file["AdditionalPackages"]["IntelSoftware"]["IntelHpcPlatform"];
      intel.is_true() && os != "centos7")
    rules.own_limit("IntelHpcOs", intel, fmt::format("is on for {}", *os), "remove it; it needs centos7");
  const Setting type = file["HeadNode"]["InstanceType"];
  const std::string name = type.text().value_or("");
  if ((name.ends_with(".micro") || name.ends_with(".nano")) && !os->starts_with("alinux") && !rules.is_for_local())
    rules.advise("InstanceTypeOSCompatible", type, fmt::format("has too little memory for {}", *os),
                 "choose a larger one, or Amazon Linux");
}

// New regions open all the time, so only the form is known.
void check_region(const Setting& region, const Rules& rules) {
  const auto name = region.text();
  if (!name || is_placeholder(*name)) return;
  const auto parts = split(*name, '-');
  if (parts.size() < 3 || !parse_integer(parts.back()) || *name != lower_case(*name))
    rules.aws_limit("Region", region, fmt::format("is '{}'", excerpt(*name)), "write a region, such as eu-west-1");
}

void check_access(const Rules& rules) {
  const auto sections = node_sections(rules.file());
  const auto has_own_groups = [](const Setting& section) { return section["Networking"]["SecurityGroups"].is_set(); };
  if (const auto own = std::ranges::find_if(sections, has_own_groups);
      own != sections.end() && !std::ranges::all_of(sections, has_own_groups)) {
    rules.advise("MixedSecurityGroupOverwrite", (*own)["Networking"]["SecurityGroups"],
                 "replaces the cluster's groups on some nodes only",
                 "make sure that these groups admit the other nodes, or use AdditionalSecurityGroups");
  }
  const Setting prefix = rules.file()["Iam"]["ResourcePrefix"];
  const auto text = prefix.text();
  if (!text) return;
  const std::size_t path = text->rfind('/') + 1;
  if (!is_word(*text, "_.,+@=-/") || (path > 0 && !text->starts_with('/')) || path > 512 || text->size() - path > 30) {
    rules.aws_limit(
        "IamResourcePrefix", prefix, fmt::format("is '{}'", excerpt(*text)),
        "write a /path/ of at most 512 characters, a prefix of at most 30, or both, from letters, digits and _.,+@=-");
  }
}

void check_database(const Setting& uri, const Rules& rules) {
  const auto text = uri.text();
  if (!text || is_placeholder(*text)) return;
  const auto parts = split(*text, ':');
  const std::int64_t port = parts.size() == 1 ? 3306 : parse_integer(parts.back()).value_or(0);
  if (text->contains('/') || parts[0].empty() || port < 1 || port > 65535)
    rules.own_limit("DatabaseUri", uri, fmt::format("is '{}'", excerpt(*text)), "write host or host:port");
}

bool is_domain(const std::string& name) {
  const auto is_component = [](std::string_view part) {
    return part.starts_with("dc=") && is_word(part.substr(3), "_-");
  };
  return is_word(name, "._-") || std::ranges::all_of(split(lower_case(name), ','), is_component);
}

void check_directory(const Setting& directory, const Rules& rules) {
  if (!directory.is_set()) return;
  if (const auto name = directory["DomainName"].text(); name && !is_domain(*name) && !is_placeholder(*name))
    rules.own_limit("DomainName", directory["DomainName"], fmt::format("is '{}'", excerpt(*name)),
                    "write corp.example.com or dc=corp,dc=example,dc=com");
  if (directory["DomainAddr"].text().value_or("").contains("ldap://"))
    rules.advise("DomainAddr", directory["DomainAddr"], "sends passwords without TLS", "use ldaps://");
  if (const auto demand = directory["LdapTlsReqCert"].text(); demand && demand != "hard" && demand != "demand")
    rules.advise("LdapTlsReqCert", directory["LdapTlsReqCert"], "does not check the server's certificate",
                 "write hard or demand");
  const Setting more = directory["AdditionalSssdConfigs"];
  for (const std::string_view key : {"id_provider", "access_provider"}) {
    const yaml::Entry* const entry = more.is_set() ? more.node().find(key) : nullptr;
    if (entry != nullptr && entry->value.text != "ldap" &&
        (key == "id_provider" || directory["LdapAccessFilter"].is_set()))
      rules.own_limit("AdditionalSssdConfigs", more, fmt::format("changes {}", key), "leave it at ldap");
  }
}

void check_monitoring(const Setting& monitoring, const Rules& rules) {
  const Setting rotation = monitoring["Logs"]["Rotation"]["Enabled"];
  if (rotation.is_set() && rotation.is_true() && !monitoring["Logs"]["CloudWatch"]["Enabled"].is_true())
    rules.advise("LogRotation", rotation, "is on without CloudWatch, so under ParallelCluster old logs are lost",
                 "turn one of the two over");
  if (monitoring["DetailedMonitoring"].is_true())
    rules.advise("DetailedMonitoring", monitoring["DetailedMonitoring"], "is billed for every compute node",
                 "turn it off unless it is needed");
}

void check_chef_attributes(const Setting& setting, const Rules& rules) {
  const auto text = setting.text();
  if (!text) return;
  const auto attributes = nlohmann::json::parse(*text, nullptr, false);
  const auto cluster = attributes.find("cluster");
  if (cluster == attributes.end()) return;
  const auto flag = cluster->find("in_place_update_on_fleet_enabled");
  if (flag == cluster->end() || flag->is_boolean()) return;
  if (!flag->is_string() ||
      (lower_case(flag->get<std::string>()) != "true" && lower_case(flag->get<std::string>()) != "false"))
    rules.own_limit("ExtraChefAttributes", setting, "has an in_place_update_on_fleet_enabled that is no boolean",
                    "write true or false");
}

}  // namespace

void check_cluster_rules(const Rules& rules) {
  const Setting& file = rules.file();
  const Setting head = file["HeadNode"];
  check_system(rules);
  check_region(file["Region"], rules);
  check_access(rules);
  check_volume(head["LocalStorage"]["RootVolume"], rules);
  if (head["SharedStorageEfsSettings"].is_set() && head["SharedStorageType"].text() != "Efs")
    rules.own_limit("SharedStorageEfsSettings", head["SharedStorageEfsSettings"], "is set for other storage",
                    "add 'SharedStorageType: Efs'");
  check_database(file["Scheduling"]["SlurmSettings"]["Database"]["Uri"], rules);
  check_directory(file["DirectoryService"], rules);
  check_monitoring(file["Monitoring"], rules);
  check_chef_attributes(file["DevSettings"]["Cookbook"]["ExtraChefAttributes"], rules);
}

}  // namespace neap::formats::parallelcluster
