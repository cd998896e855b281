#include "provider/aws/node/node.h"

#include <gmock/gmock.h>

#include <array>

#include "base/testing.h"
#include "provider/aws/node/identity.h"
#include "provider/aws/node/metadata_guard.h"

namespace neap::provider::aws {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

TEST(AwsVolume, HasANameOnNitroAndOnXen) {
  EXPECT_THAT(device_names("vol-0ab"),
              ElementsAre("/dev/disk/by-id/nvme-Amazon_Elastic_Block_Store_vol0ab", "/dev/sdn", "/dev/xvdn"));
}

TEST(AwsMetadataGuard, FollowsTheEndpoint) {
  EXPECT_EQ(parse_metadata_endpoint(""), MetadataEndpoint{});
  EXPECT_EQ(parse_metadata_endpoint("http://10.0.0.1:81/"), (MetadataEndpoint{"10.0.0.1", 81}));
  for (const char* url : {"http://[fd00::1]", "http://name", "10.0.0.1", "http://10.0.0.1:x", "http://"}) {
    EXPECT_FALSE(parse_metadata_endpoint(url)) << url;
  }
}

TEST(AwsMetadataGuard, RejectsAllButTheAdmitted) {
  const std::array<uid_t, 3> users{0, 401, 0};
  EXPECT_THAT(nft_rules({"10.0.0.1", 81}, users), HasSubstr("10.0.0.1 tcp dport 81 meta skuid != { 0, 401 } reject\n"));
  EXPECT_THAT(iptables_rules(users), AllOf(HasSubstr("--uid-owner 401 -j RETURN\n"), HasSubstr("-j REJECT\nCOMMIT\n")));
}

TEST(AwsIdentity, ComesFromTheDocument) {
  const auto identity = parse_identity(R"({"accountId":"1","instanceId":"i-1","privateIp":"10.0.0.4","region":"r"})");
  ASSERT_OK(identity);
  EXPECT_EQ(identity->node.address, Address("10.0.0.4"));
  for (const char* text : {"", "[]", R"({"instanceId":1})"}) EXPECT_FALSE(parse_identity(text)) << text;
}

}  // namespace
}  // namespace neap::provider::aws
