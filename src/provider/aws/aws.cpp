#include "provider/aws/aws.h"

#include "provider/aws/bucket_store.h"
#include "provider/aws/capacity/resolve.h"
#include "provider/aws/instances.h"
#include "provider/aws/leftovers/leftovers.h"
#include "provider/aws/marks.h"
#include "provider/aws/names.h"
#include "provider/aws/node/identity.h"
#include "provider/aws/price_list.h"
#include "provider/aws/resolve.h"
#include "provider/aws/resources.h"
#include "provider/aws/services/bulletin.h"
#include "provider/aws/storage/holdings.h"
#include "provider/aws/tunnel.h"
#include "provider/cloud/relay.h"
#include "provider/cloud/ssh_access.h"

namespace neap::provider::aws {
namespace {

// An account's calls share one budget with all its other tools.
constexpr Pace pace{.urgent = 500ms, .routine = 30s, .lag = 3s};

class Ec2Catalogue final : public Catalogue {
 public:
  explicit Ec2Catalogue(Site site) : site_(std::move(site)) {}
  Result<> add_instance_types(Spec& spec, const std::optional<Spec>& before) override {
    return add_reserved_types(site_, spec, before);
  }
  Result<std::map<std::string, Shape>> shapes_of(const std::set<std::string>& instance_types) override {
    return describe_shapes(site_, instance_types);
  }
  Result<std::optional<std::string>> slurm_version(const Spec& /*spec*/) override { return std::nullopt; }
  Result<> add_prices(const Prices& wanted, Prices& prices) override { return add_list_prices(site_, wanted, prices); }

 private:
  Site site_;
};

Result<std::vector<std::string>> tunnel_to(const Site& site, const InstanceId& head) {
  std::vector<std::string> arguments{"aws-tunnel", site.api->region(), head.text()};
  for (const Xml& instance : NEAP_TRY(describe_instances(site, {{"instance-id", {head.text()}}})))
    arguments.insert(arguments.end(), {instance["ipAddress"].text, instance["privateIpAddress"].text});
  return arguments;
}

}  // namespace

Result<Site> open_site(const Location& location, const ClusterName& name) {
  const auto api = NEAP_TRY(Api::open({.region = location.region}));
  const Xml caller = NEAP_TRY(api->call(ApiService::sts, "GetCallerIdentity", {}));
  return Site{.api = api, .account = caller["Account"].text, .cluster = name, .home = location.home};
}

Result<std::vector<std::string>> list_stores(Api& api) {
  std::vector<std::string> names;
  S3Request request{.query = {{"prefix", std::string(bucket_prefix)}, {"bucket-region", api.region()}}};
  while (true) {
    const Xml page = NEAP_TRY(parse_xml(NEAP_TRY(api.s3(request)).body));
    for (const Xml& bucket : page["Buckets"].children) names.push_back(bucket["Name"].text);
    if (page["ContinuationToken"].text.empty()) return names;
    request.query["continuation-token"] = page["ContinuationToken"].text;
  }
}

Result<Cluster> open_cluster(const Location& location, const ClusterName& name) {
  const Site site = NEAP_TRY(open_site(location, name));
  return Cluster{
      .store = std::make_unique<BucketStore>(site),
      .instances = std::make_unique<Ec2Instances>(site),
      .resources = std::make_unique<AwsResources>(site),
      .catalogue = std::make_unique<Ec2Catalogue>(site),
      .access = std::make_unique<SshAccess>(site.home, site.bucket(), std::make_unique<BucketStore>(site),
                                            [site](const InstanceId& head) { return tunnel_to(site, head); }),
      .pace = pace,
      .location = {.provider = ProviderKind::aws, .home = location.home, .region = site.api->region()}};
}

Result<std::vector<ClusterName>> list_clusters(const Location& location) {
  return clusters_in(NEAP_TRY(open_site(location, {})));
}

Result<Grounds> open_grounds(const Location& location) {
  const Site site = NEAP_TRY(open_site(location, {}));
  return Grounds{{.provider = ProviderKind::aws, .home = location.home, .region = site.api->region()},
                 std::make_unique<RegionLeftovers>(site)};
}

Result<std::vector<ClusterName>> clusters_in(const Site& site) {
  std::set<ClusterName> names = NEAP_TRY(clusters_with_storage(site));
  for (const auto& bucket : NEAP_TRY(list_stores(*site.api))) {
    const auto reply = site.api->s3({.bucket = bucket, .query = {{"tagging", ""}}});
    if (failed_with(reply, {"AccessDenied"})) continue;  // someone else's, with a name like ours
    NEAP_TRY(or_missing(reply));
    if (!reply) continue;
    const ClusterName name(read_tags(NEAP_TRY(parse_xml(reply->body))["TagSet"])[mark::cluster]);
    if (bucket == bucket_name(site.account, site.api->region(), name)) names.insert(name);
  }
  // A cluster whose store someone deleted still has its volume.
  for (const Xml& volume :
       NEAP_TRY(site.describe("DescribeVolumes", "volumeSet", {{"tag-key", {mark::incarnation}}}))) {
    if (const std::string name = read_tags(volume["tagSet"])[mark::cluster]; !name.empty()) names.emplace(name);
  }
  return std::vector(names.begin(), names.end());
}

// It asks the metadata service, not STS, for which an isolated subnet would need one more endpoint.
Result<HeadView> open_head_view(const BootData& boot) {
  Metadata metadata;
  const InstanceIdentity self = NEAP_TRY(read_identity(metadata));
  const Site site{
      .api = NEAP_TRY(Api::open({.region = self.region})), .account = self.account, .cluster = boot.cluster};
  return HeadView{.store = std::make_unique<BucketStore>(site),
                  .instances = std::make_unique<Ec2Instances>(site),
                  .pace = pace,
                  .bulletin = open_bulletin(site)};
}

std::optional<int> run_helper(std::string_view name, std::span<const std::string> arguments) {
  if (name != "aws-tunnel" || arguments.size() < 2) return std::nullopt;
  return conclude(run_tunnel(arguments[0], arguments[1], arguments.subspan(2)));
}

}  // namespace neap::provider::aws
