#include "provider/gcp/gcp.h"

#include "protocol/layout.h"
#include "provider/cloud/relay.h"
#include "provider/cloud/ssh_access.h"
#include "provider/gce_shapes.h"
#include "provider/gcp/bucket_store.h"
#include "provider/gcp/instances.h"
#include "provider/gcp/leftovers.h"
#include "provider/gcp/node/mounts.h"
#include "provider/gcp/node/node.h"
#include "provider/gcp/node/preemption.h"
#include "provider/gcp/price_list.h"
#include "provider/gcp/resources.h"
#include "provider/gcp/tunnel.h"

namespace neap::provider::gcp {
namespace {

// A project's calls share one budget with all its other tools.
constexpr Pace pace{.urgent = 500ms, .routine = 30s, .lag = 3s};
constexpr Duration operators_patience = 20min;
constexpr Duration controllers_patience = 500ms;

// Google describes a type only in a zone, so resolving the spec corrects these.
class TableCatalogue final : public Catalogue {
 public:
  TableCatalogue(std::shared_ptr<Api> api, std::string region) : api_(std::move(api)), region_(std::move(region)) {}
  Result<std::map<std::string, Shape>> shapes_of(const std::set<std::string>& instance_types) override {
    std::map<std::string, Shape> shapes;
    for (const auto& type : instance_types) {
      const auto known = gce_shape(type);
      if (!known)
        return fail("unknown_instance_type", type + " is not a Compute Engine machine type",
                    "write one such as n2-standard-4");
      shapes[type] = known->shape;
    }
    return shapes;
  }
  Result<std::optional<std::string>> slurm_version(const Spec& /*spec*/) override { return std::nullopt; }
  Result<> add_prices(const Prices& wanted, Prices& prices) override {
    return add_list_prices(*api_, region_, wanted, prices);
  }

 private:
  std::shared_ptr<Api> api_;
  std::string region_;  // whose prices it gives
};

Result<std::string> project_for(const Location& location, const Credentials& credentials) {
  for (const std::string& project : {location.project, environment_variable("GOOGLE_CLOUD_PROJECT").value_or(""),
                                     environment_variable("CLOUDSDK_CORE_PROJECT").value_or(""),
                                     credentials.own_project(), credentials.quota_project()}) {
    if (project.empty()) continue;
    if (project.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-_.:") == std::string::npos) return project;
    return fail("bad_project", fmt::format("'{}' is not the id of a project", project),
                "use one that gcloud projects list shows");
  }
  return fail("no_project", "no Google Cloud project is named", "add --project, or set GOOGLE_CLOUD_PROJECT");
}

Result<std::vector<std::string>> tunnel_to(const Site& site, const InstanceId& head) {
  const Value interface = NEAP_TRY(site.api->get(instance_link(site.project, head)))["networkInterfaces"].first();
  return std::vector<std::string>{"gcp-tunnel", site.project, head.text(),
                                  interface["accessConfigs"].first()["natIP"].text(), interface["networkIP"].text()};
}

// FS_TYPE STORE SERVER REMOTE PATH OPTIONS, from a file system's mount_runner.
Result<> run_mount(std::span<const std::string> words) {
  // A runner's proxy is for the internet. The agent reaches the store without it, and so must this.
  for (const char* name : {"http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY"}) unsetenv(name);
  const BootData boot = NEAP_TRY(decode<BootData>(NEAP_TRY(read_file(layout::boot_data))));
  if (words[0].empty()) return {};  // the blueprint's reader has said why
  const Share share{.name = words[1],
                    .path = words[4],
                    .fs_type = words[0],
                    .server = words[2],
                    .remote = words[3],
                    .options = words[5]};
  return mount_google_share(boot.cluster, share, longest_mount);
}

}  // namespace

Result<Site> open_site(const Location& location, const ClusterName& name) {
  const auto api = NEAP_TRY(Api::open(Caller::person));
  const std::string given = NEAP_TRY(project_for(location, api->credentials()));
  const auto project = api->get("projects/" + given, Service::resource_manager);
  if (failed_with(project, {"denied", "not_found"}))
    return fail("no_project", fmt::format("the project {} does not exist, or you may not see it", given),
                "check its id, and who you are logged in as");
  return Site{.api = api,
              .project = NEAP_TRY(project)["projectId"].text(),
              .project_number = (*project)["projectNumber"].text(),
              .cluster = name,
              .home = location.home};
}

Result<Cluster> open_cluster(const Location& location, const ClusterName& name) {
  const Site site = NEAP_TRY(open_site(location, name));
  return Cluster{
      .store = std::make_unique<BucketStore>(site),
      .instances = std::make_unique<GoogleInstances>(site, operators_patience),
      .resources = std::make_unique<GoogleResources>(site),
      .catalogue = std::make_unique<TableCatalogue>(site.api, location.region),
      .access = std::make_unique<SshAccess>(site.home, site.bucket(), std::make_unique<BucketStore>(site),
                                            [site](const InstanceId& head) { return tunnel_to(site, head); }),
      .pace = pace,
      .location = {.provider = ProviderKind::gcp, .home = location.home, .project = site.project}};
}

Result<std::vector<ClusterName>> list_clusters(const Location& location) {
  std::set<ClusterName> names;
  for (const Item& item :
       NEAP_TRY(survey_project(NEAP_TRY(open_site(location, {})), fmt::format("labels.{}:*", label::cluster))).items) {
    if (const auto stamp = stamp_on(item.body)) names.insert(stamp->cluster);
  }
  return std::vector(names.begin(), names.end());
}

Result<Grounds> open_grounds(const Location& location) {
  const Site site = NEAP_TRY(open_site(location, {}));
  return Grounds{{.provider = ProviderKind::gcp, .home = location.home, .project = site.project},
                 std::make_unique<ProjectLeftovers>(site)};
}

Result<HeadView> open_head_view(const BootData& boot) {
  const Site site = NEAP_TRY(open_own_site(boot.cluster));
  return HeadView{.store = std::make_unique<BucketStore>(site),
                  .instances = std::make_unique<GoogleInstances>(site, controllers_patience),
                  .pace = pace};
}

std::optional<int> run_helper(std::string_view name, std::span<const std::string> arguments) {
  if (name == "gcp-tunnel" && arguments.size() == 4)
    return conclude(run_tunnel(arguments[0], InstanceId(arguments[1]), arguments[2], arguments[3]));
  if (name == "gcp-delay") return delay_if_preempted();
  if (name == "gcp-mount" && arguments.size() == 6) return conclude(run_mount(arguments));
  return std::nullopt;
}

}  // namespace neap::provider::gcp
