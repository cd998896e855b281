#include "formats/toolkit/gcp/modules.h"

#include "formats/spelling.h"
#include "formats/toolkit/gcp/firewalls.h"
#include "formats/toolkit/gcp/names.h"
#include "formats/toolkit/gcp/networks.h"

namespace neap::formats::toolkit {
namespace {

Value::Map add_account(const Fields& inputs, GcpSite& site) {
  constexpr std::size_t shortest = 6;
  constexpr std::size_t longest = 30;
  const std::string deployment = inputs.text("deployment_name").value_or("");
  GcpAccount account{
      .id = legal_name(fmt::format("{}-{}", deployment, read_id(inputs, "name")), longest),
      .display_name = fmt::format("{} ({})", inputs.text("display_name").value_or("Service Account"), deployment)};
  if (account.id.size() < shortest) account.id += "-account";
  const auto is_role = [](std::string_view role) { return is_word(role, "._/-"); };
  for (const std::string& role : inputs.strings("project_roles", is_role, "a role, such as storage.objectViewer"))
    account.roles.push_back(role.contains('/') ? role : "roles/" + role);
  const std::string email = fmt::format("{}@{}.iam.gserviceaccount.com", account.id, read_id(inputs, "project_id"));
  if (claim("service account", account.id, inputs, "name", site)) site.settings.accounts.push_back(std::move(account));
  return {{"service_account_email", Value::of_text(email)},
          {"service_account_iam_email", Value::of_text("serviceAccount:" + email)}};
}

Value::Map add_services(const Fields& inputs, GcpSite& site) {
  const auto is_service = [](std::string_view name) { return is_word(name, ".-") && name.contains('.'); };
  for (const std::string& name :
       inputs.strings("gcp_service_list", is_service, "an API, such as file.googleapis.com")) {
    if (site.seen.insert("service " + name).second) site.settings.services.push_back(name);
  }
  inputs.report().note(
      inputs.position("gcp_service_list"),
      {"only_checked", fmt::format("neap checks that the APIs of {} are enabled, and enables none", inputs.label()),
       "enable any that is not with gcloud services enable"});
  return {};
}

Value::Map add_firewalls(const Fields& inputs, GcpSite& site) {
  add_firewall_module(inputs, site);
  return {};
}

constexpr std::pair<std::string_view, Value::Map (*)(const Fields&, GcpSite&)> readers[] = {
    {"network/vpc", add_vpc},
    {"network/multivpc", add_multivpc},
    {"network/gpu-rdma-vpc", add_rdma_vpc},
    {"network/pre-existing-vpc", existing_vpc},
    {"network/pre-existing-subnetwork", existing_subnetwork},
    {"network/private-service-access", add_peering},
    {"network/firewall-rules", add_firewalls},
    {"project/service-account", add_account},
    {"project/service-enablement", add_services}};

}  // namespace

Value::Map add_cloud_module(const ModuleType& type, const Fields& inputs, GcpSite& site) {
  for (const auto& [path, read] : readers) {
    if (path == type.path) return read(inputs, site);
  }
  return {};
}

}  // namespace neap::formats::toolkit
