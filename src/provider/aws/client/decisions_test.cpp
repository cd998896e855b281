// The client's pure parts.

#include <gmock/gmock.h>

#include "base/markup.h"
#include "base/testing.h"
#include "provider/aws/client/credential_plan.h"
#include "provider/aws/client/endpoints.h"
#include "provider/aws/client/pace.h"
#include "provider/aws/client/refusal.h"
#include "provider/aws/client/retry.h"
#include "provider/cloud/dates.h"

namespace neap::provider::aws::client {
namespace {

using testing::HasSubstr;

TEST(AwsXml, ReadsElements) {
  const Xml root = parse_xml("<?xml version='1.0'?><a xmlns='x'>\n <n:b c='d'> &lt;é</n:b>\n <e/></a>").value();
  EXPECT_EQ(root["b"].text, " <é");
  EXPECT_TRUE(root["e"].exists());
  EXPECT_FALSE(root["f"]["g"].exists());
  const std::string awkward = "<&>\"'\r\n";
  EXPECT_EQ(parse_xml("<a>" + markup_escape(awkward) + "</a>").value().text, awkward);
}

TEST(AwsXml, RefusesEntitiesDepthAndDamage) {
  std::string deep = "<a/>";
  for (int i = 0; i < 64; ++i) deep = fmt::format("<a>{}</a>", deep);
  EXPECT_THAT(parse_xml(deep).error().cause, HasSubstr("too deeply"));
  for (const char* bad : {"", "<a>", "<a/><b/>", "<!DOCTYPE a [<!ENTITY b 'c'>]><a>&b;</a>"}) {
    EXPECT_FALSE(parse_xml(bad)) << bad;
  }
}

TEST(AwsDates, Parse) {
  const Time noon(1769860800s);
  for (const char* text : {"2026-01-31T12:00:00Z", "2026-01-31T12:00:00.123456+00:00", "2026-01-31T06:30:00-05:30",
                           "2026-01-31 12:00:00", "2026-01-31T12:00:00UTC"}) {
    EXPECT_EQ(parse_timestamp(text), noon) << text;
  }
  for (const char* bad : {"", "soon", "2026-01-31T12:00:00Zx"}) EXPECT_FALSE(parse_timestamp(bad)) << bad;
  EXPECT_EQ(parse_http_date("Sat, 31 Jan 2026 12:00:00 GMT"), noon);
}

std::string address(const Settings& settings, ApiService service, const char* region, const char* bucket = "") {
  const auto endpoint = endpoint_for(settings, service, region, bucket);
  return endpoint ? fmt::format("{} {}", endpoint->url.public_text(), endpoint->scope.region) : endpoint.error().code;
}

TEST(AwsEndpoints, Public) {
  using enum ApiService;
  EXPECT_EQ(address({}, ec2, "eu-west-1"), "https://ec2.eu-west-1.amazonaws.com eu-west-1");
  EXPECT_EQ(address({}, iam, "eu-west-1"), "https://iam.amazonaws.com us-east-1");
  EXPECT_EQ(address({}, iam, "cn-northwest-1"), "https://iam.cn-north-1.amazonaws.com.cn cn-north-1");
  EXPECT_EQ(address({}, s3, "us-east-1", "a-b"), "https://a-b.s3.us-east-1.amazonaws.com us-east-1");
  EXPECT_EQ(address({}, s3, "us-east-1", "a.b"), "https://s3.us-east-1.amazonaws.com/a.b us-east-1");
  EXPECT_EQ(address({}, ec2, "example.test/"), "no_region");
  const Settings fips{.environment = {{"AWS_USE_FIPS_ENDPOINT", "True"}}};
  EXPECT_EQ(address(fips, iam, "us-west-2"), "https://iam-fips.amazonaws.com us-east-1");
  EXPECT_EQ(address(fips, ec2, "us-gov-east-1"), "https://ec2.us-gov-east-1.amazonaws.com us-gov-east-1");
  EXPECT_EQ(address(fips, s3, "us-gov-east-1", "b"), "https://b.s3-fips.us-gov-east-1.amazonaws.com us-gov-east-1");
}

TEST(AwsEndpoints, OverridesInOrder) {
  Settings settings = parse_settings({}, R"(
[default]
endpoint_url = http://profile.test
services = mine
[services mine]
s3 =
  endpoint_url = http://section.test/base/
ec2 =
  other = 1
)",
                                     "");
  const auto s3 = [&] { return address(settings, ApiService::s3, "r", "b"); };
  EXPECT_EQ(address(settings, ApiService::ec2, "r"), "http://profile.test r");
  EXPECT_EQ(s3(), "http://section.test/base/b r");
  settings.environment["AWS_ENDPOINT_URL"] = "http://all.test";
  EXPECT_EQ(s3(), "http://all.test/b r");
  settings.environment["AWS_ENDPOINT_URL_S3"] = "s3.test";
  EXPECT_EQ(s3(), "bad_endpoint");
  settings.environment["AWS_IGNORE_CONFIGURED_ENDPOINT_URLS"] = "true";
  EXPECT_EQ(s3(), "https://b.s3.r.amazonaws.com r");
}

struct Describe {
  std::string operator()(const Credentials& keys) const { return keys.access_key; }
  std::string operator()(const FromProcess& source) const { return source.command; }
  std::string operator()(const FromAwsCli& source) const { return "cli " + source.profile; }
  std::string operator()(const FromWebIdentity& source) const { return "web " + source.role.at("RoleArn"); }
  std::string operator()(const FromContainer& source) const { return source.url.public_text(); }
  std::string operator()(const FromInstanceRole&) const { return "instance"; }
};

std::string planned(Environment environment) {
  constexpr std::string_view config = R"(
# remark
[profile both]
credential_process = loses
[profile "with space"]
Credential_Process: helper --flag=1
aws_access_key_id = loses
[profile sso]
sso_session = s
sso_account_id = 1
[profile one]
role_arn = r1
source_profile = both
[profile two]
role_arn = r2
source_profile = one
[profile itself]
role_arn = r
source_profile = itself
[profile over-sso]
role_arn = r
source_profile = sso
[profile mfa]
role_arn = r
source_profile = both
mfa_serial = m
[profile node]
role_arn = r
credential_source = Ec2InstanceMetadata
[profile web]
role_arn = r
web_identity_token_file = t
[profile loop]
role_arn = r
source_profile = loop
[profile sourceless]
role_arn = r
)";
  constexpr std::string_view credentials =
      "[both]\r\naws_access_key_id=FILE\r\naws_secret_access_key=s\r\n"
      "[itself]\naws_access_key_id=OWN\naws_secret_access_key=s\n[half]\naws_access_key_id=A";
  const auto plan = plan_credentials(parse_settings(std::move(environment), config, credentials));
  if (!plan) return plan.error().cause;
  std::string text = std::visit(Describe{}, plan->source);
  for (const Parameters& role : plan->roles) text += " > " + role.at("RoleArn");
  return text;
}

TEST(AwsCredentialPlan, Profiles) {
  const std::pair<const char*, const char*> good[] = {
      {"default", "instance"}, {"both", "FILE"},          {"with space", "helper --flag=1"},
      {"sso", "cli sso"},      {"two", "FILE > r1 > r2"}, {"over-sso", "cli sso > r"},
      {"itself", "OWN > r"},   {"mfa", "cli mfa"},        {"node", "instance > r"},
      {"web", "web r"}};
  for (const auto& [name, want] : good) EXPECT_EQ(planned({{"AWS_PROFILE", name}}), want) << name;
  const std::pair<const char*, const char*> bad[] = {
      {"typo", "is in neither"}, {"loop", "back to itself"}, {"sourceless", "exactly one"}, {"half", "no aws_secret"}};
  for (const auto& [name, want] : bad) EXPECT_THAT(planned({{"AWS_PROFILE", name}}), HasSubstr(want));
}

TEST(AwsCredentialPlan, Variables) {
  EXPECT_EQ(planned({{"AWS_PROFILE", "two"}, {"AWS_ACCESS_KEY_ID", "ENV"}, {"AWS_SECRET_ACCESS_KEY", "s"}}), "ENV");
  EXPECT_THAT(planned({{"AWS_ACCESS_KEY_ID", "ENV"}}), HasSubstr("AWS_SECRET_ACCESS_KEY is not"));
  EXPECT_EQ(planned({{"AWS_WEB_IDENTITY_TOKEN_FILE", "t"}, {"AWS_ROLE_ARN", "e"}}), "web e");
  EXPECT_EQ(planned({{"AWS_CONTAINER_CREDENTIALS_RELATIVE_URI", "/v2"}}), "http://169.254.170.2/v2");
  EXPECT_THAT(planned({{"AWS_CONTAINER_CREDENTIALS_FULL_URI", "http://a.test"}}), HasSubstr("safe for keys"));
}

TEST(AwsCredentialCache, RefreshesEarlyAndOutlastsFailures) {
  int fetches = 0;
  Result<Credentials> next = Credentials{.access_key = "A", .expiry = Time(60min)};
  CredentialCache cache([&] { return ++fetches, next; });
  const auto at = [&](Duration time) { return cache.get(Time(time)).value_or(Credentials{"none"}).access_key; };
  for (const Duration time : {0min, 44min}) EXPECT_EQ(at(time), "A");
  EXPECT_EQ(fetches, 1);
  next = fail("unreachable", "");
  for (const Duration later : {0s, 1s}) EXPECT_EQ(at(46min + later), "A");
  EXPECT_EQ(fetches, 2);
  EXPECT_EQ(at(60min), "none");
  next = Credentials{.access_key = "B", .expiry = Time(70min)};
  for (const Duration time : {60min, 64min}) EXPECT_EQ(at(time), "B");
  EXPECT_EQ(fetches, 4);
}

TEST(AwsRefusal, ByCodeBeforeStatus) {
  using enum RefusalKind;
  const struct {
    int status;
    const char* body;
    const char* code;
    RefusalKind kind;
  } cases[] = {
      {500, "<Response><Errors><Error><Code>InsufficientInstanceCapacity</Code></Error></Errors></Response>",
       "InsufficientInstanceCapacity", lasting},
      {400, "<ErrorResponse><Error><Code>Throttling</Code></Error></ErrorResponse>", "Throttling", throttled},
      {409, "<Error><Code>ConditionalRequestConflict</Code></Error>", "ConditionalRequestConflict", throttled},
      {400, R"({"__type":"com.amazon#ExpiredTokenException"})", "ExpiredTokenException", expired_credentials},
      {502, "<html>Bad gateway", "Http502", fault},
      {501, "", "Http501", lasting},
      {404, "", "NotFound", lasting},
  };
  for (const auto& c : cases) {
    const Refusal refusal = read_refusal({.status = c.status, .body = c.body});
    EXPECT_EQ(refusal.code, c.code);
    EXPECT_EQ(kind_of(refusal), c.kind) << c.code;
  }
}

TEST(AwsRefusal, DropsTheQuotedRequest) {
  const Refusal refusal = read_refusal({.body = "<Error><Code>SignatureDoesNotMatch</Code><Message>No match.\n\n"
                                                "The Canonical String was x-amz-security-token:T</Message></Error>"});
  EXPECT_EQ(explain(refusal, "iam:GetRole", "r").cause, "AWS refused iam:GetRole: No match. (SignatureDoesNotMatch)");
}

// With every pause at its longest.
Duration time_to_give_up(Mishap mishap, Repeat repeat) {
  Retries retries(repeat);
  Duration elapsed{};
  while (const auto pause = retries.after(mishap, elapsed)) {
    EXPECT_LE(*pause, elapsed == 0ms ? 100ms : 20s);
    elapsed += *pause;
  }
  return elapsed;
}

TEST(AwsRetries, AreBounded) {
  EXPECT_EQ(time_to_give_up(Mishap::throttled, Repeat::never), 2min);
  EXPECT_EQ(time_to_give_up(Mishap::fault, Repeat::safely), 2min);
  EXPECT_EQ(time_to_give_up(Mishap::unreachable, Repeat::never), 3100ms);
  EXPECT_EQ(time_to_give_up(Mishap::fault, Repeat::never), 0s);
  EXPECT_EQ(time_to_give_up(Mishap::no_reply, Repeat::never), 0s);
  EXPECT_EQ(time_to_give_up(Mishap::lasting, Repeat::safely), 0s);
}

TEST(AwsRetries, RememberALostReply) {
  Retries retries(Repeat::safely);
  retries.after(Mishap::unreachable, 0s);
  EXPECT_FALSE(retries.outcome_is_unknown());
  retries.after(Mishap::no_reply, 1s);
  retries.after(Mishap::unreachable, 2s);
  EXPECT_TRUE(retries.outcome_is_unknown());
}

TEST(AwsPace, AllowsABurstAndThenTheRate) {
  Pace pace;
  const auto wait = [&](const char* action, Duration at) {
    return pace.reserve(ec2_allowance(action, {}), Pace::Moment(at));
  };
  for (const Duration at : {0s, 60s}) {
    for (int i = 0; i < 5; ++i) EXPECT_EQ(wait("RunInstances", at), 0ms);
    EXPECT_EQ(wait("RunInstances", at), 500ms);
    EXPECT_EQ(wait("RunInstances", at), 1s);
    EXPECT_EQ(wait("DescribeInstances", at), 0ms);
  }
}

}  // namespace
}  // namespace neap::provider::aws::client
