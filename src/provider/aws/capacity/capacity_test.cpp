#include <gmock/gmock.h>

#include "provider/aws/capacity/launch.h"
#include "provider/aws/capacity/reservations.h"
#include "provider/aws/capacity/resolve.h"
#include "provider/aws/status_checks.h"
#include "provider/cloud/dates.h"

namespace neap::provider::aws {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::Key;
using testing::Not;
using testing::Pair;

Xml item_of(std::string_view members) { return *parse_xml(fmt::format("<item>{}</item>", members)); }
Time on_the_day(std::string_view clock) { return *parse_timestamp(fmt::format("2026-05-01T{}:00.000Z", clock)); }
std::string code_in(const std::optional<Error>& error) { return error ? error->code : "none"; }

std::vector<int> cards_for(const std::vector<int>& interfaces_by_card, int most_efas) {
  std::string cards;
  for (std::size_t i = 0; i < interfaces_by_card.size(); ++i) {
    cards += fmt::format(
        "<item><networkCardIndex>{}</networkCardIndex><maximumNetworkInterfaces>{}</maximumNetworkInterfaces></item>",
        i, interfaces_by_card[i]);
  }
  return efa_cards_of(item_of(fmt::format(
      "<networkInfo><efaSupported>{}</efaSupported><maximumNetworkCards>{}</maximumNetworkCards><networkCards>{}"
      "</networkCards><efaInfo><maximumEfaInterfaces>{}</maximumEfaInterfaces></efaInfo></networkInfo>",
      most_efas > 0, interfaces_by_card.size(), cards, most_efas)));
}

TEST(Efa, EachCardThatTakesOneGetsOne) {
  EXPECT_THAT(cards_for({4}, 0), IsEmpty());
  EXPECT_THAT(cards_for({15}, 1), ElementsAre(0));
  EXPECT_THAT(cards_for({15, 15, 15, 15}, 4), ElementsAre(0, 1, 1, 1));
  EXPECT_THAT(cards_for({4, 1, 2}, 3), ElementsAre(0, 0, 1));
  EXPECT_THAT(cards_for({4, 2, 2}, 2), ElementsAre(-1, 1, 1));
  EXPECT_THAT(cards_for({8, 8}, 1), ElementsAre(0));
}

TEST(Efa, OnlyASingleInterfaceMayAskForAPublicAddress) {
  const auto* const asks = "NetworkInterface.1.AssociatePublicIpAddress";
  EXPECT_THAT(interface_data({.public_address = false, .efa_cards = {0}}, {"sg-1"}), Contains(Pair(asks, "false")));
  const Parameters several = interface_data({.public_address = false, .efa_cards = {-1, 1}}, {"sg-1"});
  EXPECT_THAT(several, Not(Contains(Key(asks))));
  EXPECT_THAT(several, Not(Contains(Key("NetworkInterface.1.InterfaceType"))));
  EXPECT_THAT(several, Contains(Pair("NetworkInterface.2.InterfaceType", "efa-only")));
  EXPECT_THAT(several, Contains(Pair("NetworkInterface.2.SecurityGroupId.1", "sg-1")));
}

TEST(Efa, AGroupMustNameItselfBothWays) {
  const auto passes = [](std::string_view in, std::string_view out) {
    return passes_efa(item_of(fmt::format(
        "<groupId>sg-1</groupId><ipPermissions>{}</ipPermissions><ipPermissionsEgress>{}</ipPermissionsEgress>", in,
        out)));
  };
  const auto rule = [](std::string_view protocol, std::string_view peer) {
    return fmt::format("<item><ipProtocol>{}</ipProtocol><groups><item><groupId>{}</groupId></item></groups></item>",
                       protocol, peer);
  };
  const std::string itself = rule("-1", "sg-1");
  const auto* const anywhere =
      "<item><ipProtocol>-1</ipProtocol><ipRanges><item><cidrIp>0.0.0.0/0</cidrIp></item></ipRanges></item>";
  EXPECT_TRUE(passes(itself, anywhere + itself));
  EXPECT_FALSE(passes(itself, anywhere));
  EXPECT_FALSE(passes(rule("tcp", "sg-1"), itself));
  EXPECT_FALSE(passes(rule("-1", "sg-2"), itself));
}

TEST(Templates, OneThatAsksForNothingNewKeepsItsName) {
  EXPECT_EQ(capacity_settings({.image = "ami-1", .single_thread = true, .proxy = "http://p:1"}), "");
  EXPECT_NE(capacity_settings({.cores = 2}), capacity_settings({.cores = 4}));
}

TEST(Blocks, CloseBeforeTheyBeginAndHalfAnHourBeforeEc2EndsTheirInstances) {
  const struct {
    const char* state;
    const char* type;
    const char* clock;
    const char* want;
  } cases[] = {
      {"scheduled", "p5.48xlarge", "00:00", "block_inactive"},
      {"payment-pending", "p5.48xlarge", "02:00", "block_inactive"},
      {"active", "p5.48xlarge", "10:29", "none"},
      {"active", "p5.48xlarge", "10:30", "block_ending"},
      {"active", "p6e-gb200.36xlarge", "09:59", "none"},
      {"active", "p6e-gb200.36xlarge", "10:00", "block_ending"},
      {"expired", "p5.48xlarge", "12:00", "block_ended"},
      {"payment-failed", "p5.48xlarge", "00:00", "block_ended"},
  };
  for (const auto& each : cases) {
    const Xml block =
        item_of(fmt::format("<state>{}</state><instanceType>{}</instanceType><startDate>2026-05-01T01:00:00.000Z"
                            "</startDate><endDate>2026-05-01T11:30:00.000Z</endDate>",
                            each.state, each.type));
    EXPECT_EQ(code_in(closure_of("cr-1", block, on_the_day(each.clock))), each.want) << each.state << each.clock;
  }
  EXPECT_EQ(code_in(closure_of("cr-1", std::nullopt, on_the_day("00:00"))), "block_ended");
}

TEST(StatusChecks, CountOnceTheyOutlastAReboot) {
  const auto failing = [](std::string_view check, std::string_view clock) {
    const Xml status =
        item_of(fmt::format("<{0}><status>impaired</status><details><item><status>failed</status><impairedSince>"
                            "2026-05-01T10:00:00.000Z</impairedSince></item></details></{0}>",
                            check));
    return code_in(ailment_of(status, on_the_day(clock)));
  };
  EXPECT_EQ(failing("systemStatus", "10:02"), "none");
  EXPECT_EQ(failing("systemStatus", "10:03"), "node_impaired");
  EXPECT_EQ(failing("attachedEbsStatus", "10:03"), "node_impaired");
  EXPECT_EQ(failing("instanceStatus", "10:03"), "node_unreachable");
}

TEST(StatusChecks, AnEventThatIsOverDoesNotCount) {
  const auto scheduled = [](std::string_view description) {
    const Xml status = item_of(fmt::format(
        "<eventsSet><item><code>system-reboot</code><description>{}</description></item></eventsSet>", description));
    return code_in(ailment_of(status, on_the_day("10:00")));
  };
  EXPECT_EQ(scheduled("scheduled reboot"), "node_maintenance");
  EXPECT_EQ(scheduled("[Completed] scheduled reboot"), "none");
  EXPECT_EQ(scheduled("[Canceled] scheduled reboot"), "none");
}

}  // namespace
}  // namespace neap::provider::aws
