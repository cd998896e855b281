// The whole client against servers on loopback that follow a script.

#include "provider/aws/client/api.h"

#include <gmock/gmock.h>

#include "net/testing.h"
#include "provider/aws/client/metadata.h"

namespace neap::provider::aws {
namespace {

using net::code_of;
using net::in_turn;
using net::LoopbackServer;
using net::Request;
using net::Response;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

const Response done{.body = "<DoResponse><return>true</return></DoResponse>"};

Response refusal(int status, std::string_view code, net::Headers headers = {}) {
  return {status, std::move(headers), fmt::format("<Error><Code>{}</Code><Message>No.</Message></Error>", code)};
}

Response granted(std::string_view action, std::string_view key) {
  return {.body = fmt::format("<{0}Response><{0}Result><Credentials><AccessKeyId>{1}</AccessKeyId><SecretAccessKey>s"
                              "</SecretAccessKey><SessionToken>t</SessionToken><Expiration>2200-01-01T00:00:00Z"
                              "</Expiration></Credentials></{0}Result></{0}Response>",
                              action, key)};
}

std::string keys_json(std::string_view key) {
  return fmt::format(R"({{"AccessKeyId":"{}","SecretAccessKey":"hush","Token":"t"}})", key);
}

class AwsApi : public testing::Test {
 protected:
  void SetUp() override {
    environment_.set("AWS_REGION", "eu-west-1");
    environment_.write(".aws/credentials", "[default]\naws_access_key_id=DUMMY\naws_secret_access_key=dummy\n");
  }

  void play(std::vector<std::optional<Response>> responses) {
    server_.emplace(in_turn(std::move(responses)));
    environment_.set("AWS_ENDPOINT_URL", server_->url());
    api_.reset();
  }

  void use_only_config(std::string_view config) {
    environment_.write(".aws/credentials", "");
    environment_.write(".aws/config", config);
  }

  void use_metadata(const LoopbackServer& server) {
    environment_.set("AWS_EC2_METADATA_SERVICE_ENDPOINT", server.url());
    environment_.unset("AWS_EC2_METADATA_DISABLED");
  }

  Api& api() { return *(api_ ? api_ : api_ = Api::open({}).value()); }
  Result<Xml> call(Repeat repeat = Repeat::safely) {
    return api().call(ApiService::ec2, "Do", {{"A.1", "b c"}}, repeat);
  }
  Request seen(std::size_t index) { return server_->requests().at(index); }
  std::size_t count() { return server_->requests().size(); }
  std::string signer(std::size_t index) { return seen(index).headers["authorization"]; }

  net::CleanEnvironment environment_;
  std::optional<LoopbackServer> server_;
  std::shared_ptr<Api> api_;
};

TEST_F(AwsApi, SpeaksQueryAndJson) {
  play({done, Response{.body = "<GetResponse><GetResult><A>1</A></GetResult></GetResponse>"}, Response{.body = "{}"}});
  EXPECT_EQ(call().value()["return"].text, "true");
  EXPECT_EQ(seen(0).body, "A.1=b%20c&Action=Do&Version=2016-11-15");
  EXPECT_THAT(signer(0), AllOf(HasSubstr("=DUMMY/"), HasSubstr("/eu-west-1/ec2/")));
  EXPECT_EQ(api().call(ApiService::iam, "Get", {}).value()["A"].text, "1");
  EXPECT_THAT(signer(1), HasSubstr("/us-east-1/iam/"));
  EXPECT_EQ(api().call_json(ApiService::ssm, "GetParameter", "{}"), "{}");
  EXPECT_EQ(seen(2).headers["x-amz-target"], "AmazonSSM.GetParameter");
  EXPECT_EQ(api().public_endpoint(ApiService::s3), "https://s3.eu-west-1.amazonaws.com");
}

TEST_F(AwsApi, RepeatsWhatMayPass) {
  play({std::nullopt, refusal(503, "RequestLimitExceeded"), refusal(500, "InternalError"), done});
  EXPECT_EQ(code_of(call()), "ok");
  play({refusal(500, "InsufficientInstanceCapacity"), done});
  EXPECT_EQ(code_of(call()), "InsufficientInstanceCapacity");
}

TEST_F(AwsApi, NeverRepeatsWhatMayHaveArrived) {
  play({refusal(503, "RequestLimitExceeded"), done, std::nullopt, refusal(500, "InternalError"), done});
  EXPECT_EQ(code_of(call(Repeat::never)), "ok");
  EXPECT_EQ(code_of(call(Repeat::never)), "unknown_outcome");
  EXPECT_EQ(code_of(call(Repeat::never)), "unknown_outcome");
  EXPECT_EQ(count(), 4);
}

TEST_F(AwsApi, ExplainsFailures) {
  play({refusal(403, "UnauthorizedOperation"), Response{.body = "<html/>"}});
  const Error denied = call().error();
  EXPECT_EQ(denied.cause, "AWS refused ec2:Do: No. (UnauthorizedOperation)");
  EXPECT_THAT(denied.fix, HasSubstr("allow ec2:Do"));
  EXPECT_EQ(code_of(call()), "unknown_outcome");

  const net::ClosedPort closed;
  environment_.set("AWS_ENDPOINT_URL", closed.url());
  api_.reset();
  const Error absent = call().error();
  EXPECT_EQ(absent.code, "unreachable");
  EXPECT_THAT(absent.cause, HasSubstr(closed.url()));
}

TEST_F(AwsApi, CorrectsTheClockOnce) {
  const Response skewed = refusal(400, "RequestExpired", {{"date", "Sat, 01 Jan 2000 12:00:00 GMT"}});
  play({skewed, done, done, skewed});
  testing::internal::CaptureStderr();
  for (const char* want : {"ok", "ok", "RequestExpired"}) EXPECT_EQ(code_of(call(Repeat::never)), want);
  EXPECT_EQ(lines_of(testing::internal::GetCapturedStderr()).size(), 1);
  EXPECT_THAT(seen(2).headers["x-amz-date"], HasSubstr("20000101T12"));
  EXPECT_EQ(count(), 4);
}

TEST_F(AwsApi, ReadsEveryPageOrFails) {
  const auto page = [](std::string_view members) {
    return Response{.body = fmt::format("<Response>{}</Response>", members)};
  };
  const auto list = [&](ApiService service) { return api().call_for_all(service, "List", {{"A", "1"}}, "set"); };
  play({page("<set><i/></set><nextToken>a</nextToken>"), page("<nextToken>b</nextToken>"),
        page("<set><i/><i/></set><nextToken/>")});
  EXPECT_EQ(list(ApiService::ec2).value().size(), 3);
  EXPECT_EQ(seen(2).body, "A=1&Action=List&NextToken=b&Version=2016-11-15");
  play({page("<ListResult><set><i/></set><IsTruncated>true</IsTruncated><Marker>m</Marker></ListResult>"),
        page("<ListResult><set><i/></set><IsTruncated>false</IsTruncated><Marker>n</Marker></ListResult>")});
  EXPECT_EQ(list(ApiService::iam).value().size(), 2);
  EXPECT_THAT(seen(1).body, HasSubstr("Marker=m"));
  play({page("<set><i/></set><nextToken>a</nextToken>"), refusal(400, "Bad")});
  EXPECT_EQ(code_of(list(ApiService::ec2)), "Bad");
  play({page("<nextToken>a</nextToken>")});
  EXPECT_EQ(code_of(list(ApiService::ec2)), "unknown_outcome");
}

TEST_F(AwsApi, AddressesS3) {
  play({Response{}});
  ASSERT_OK(api().s3({.method = "PUT", .bucket = "b", .key = "a b//+", .body = "x"}));
  ASSERT_OK(api().s3({.method = "PUT", .bucket = "b", .query = {{"policy", ""}}, .body = "x"}));
  ASSERT_OK(api().s3({}));
  EXPECT_EQ(seen(0).target, "/b/a%20b//%2B");
  EXPECT_EQ(seen(1).target, "/b?policy");
  EXPECT_EQ(seen(1).headers["content-md5"], "ndTkYSaMgDT1yFZOFVxnpg==");
  EXPECT_EQ(seen(2).target, "/");
}

TEST_F(AwsApi, FindsErrorsFromS3) {
  play({refusal(200, "InternalError"), refusal(409, "ConditionalRequestConflict"), refusal(412, "PreconditionFailed"),
        Response{.body = "<DeleteResult><Deleted/><Error><Code>AccessDenied</Code></Error></DeleteResult>"},
        refusal(404, "NoSuchKey"), refusal(200, "Content")});
  EXPECT_EQ(code_of(api().s3({.method = "PUT", .bucket = "b", .key = "k"})), "PreconditionFailed");
  EXPECT_EQ(code_of(api().s3({.method = "POST", .bucket = "b", .query = {{"delete", ""}}})), "AccessDenied");
  EXPECT_EQ(code_of(api().s3({.method = "HEAD", .bucket = "b", .key = "k"})), "NotFound");
  EXPECT_EQ(code_of(api().s3({.bucket = "b", .key = "k"})), "ok");
}

TEST_F(AwsApi, FollowsABucketToItsRegion) {
  play({refusal(301, "PermanentRedirect", {{"x-amz-bucket-region", "us-west-2"}}), Response{}});
  for (const char* bucket : {"far", "far", "near"}) ASSERT_OK(api().s3({.bucket = bucket, .key = "k"}));
  EXPECT_THAT(signer(2), HasSubstr("/us-west-2/s3/"));
  EXPECT_THAT(signer(3), HasSubstr("/eu-west-1/s3/"));
}

TEST_F(AwsApi, AssumesRolesInAChain) {
  const Path token = environment_.write("token", "jwt\n");
  use_only_config(
      fmt::format("[default]\nrole_arn=outer\nexternal_id=x\nsource_profile=web\n"
                  "[profile web]\nrole_arn=inner\nweb_identity_token_file={}\n",
                  token));
  play({granted("AssumeRoleWithWebIdentity", "INNER"), granted("AssumeRole", "OUTER"), done});
  for (int i = 0; i < 2; ++i) ASSERT_OK(call());
  EXPECT_EQ(signer(0), "");
  EXPECT_THAT(seen(0).body, testing::EndsWith("WebIdentityToken=jwt"));
  EXPECT_THAT(signer(1), HasSubstr("=INNER/"));
  EXPECT_THAT(seen(1).body, HasSubstr("ExternalId=x&RoleArn=outer"));
  EXPECT_THAT(signer(3), HasSubstr("=OUTER/"));
  EXPECT_EQ(seen(3).headers["x-amz-security-token"], "t");
  play({refusal(403, "AccessDenied")});
  EXPECT_EQ(code_of(call()), "no_credentials");
}

TEST_F(AwsApi, RunsAProcessAgainWhenItsKeysExpire) {
  use_only_config(fmt::format("[default]\ncredential_process = cat '{}'", environment_.write("a b", keys_json("OLD"))));
  play({done, refusal(400, "ExpiredToken"), done});
  ASSERT_OK(call());
  environment_.write("a b", keys_json("NEW"));
  ASSERT_OK(call());
  EXPECT_THAT(signer(1), HasSubstr("=OLD/"));
  EXPECT_THAT(signer(2), HasSubstr("=NEW/"));
}

TEST_F(AwsApi, NeverQuotesWhatAProcessPrints) {
  for (const char* command : {"echo '{\"SecretAccessKey\": \"hush'", "echo hush; exit 1"}) {
    use_only_config(fmt::format("[default]\ncredential_process = {}", command));
    play({done});
    EXPECT_THAT(call().error().cause, AllOf(HasSubstr("credential_process"), Not(HasSubstr("hush"))));
  }
}

TEST_F(AwsApi, LeavesSingleSignOnToTheAwsCli) {
  const std::string script = fmt::format("#!/bin/sh\necho '{}' | sed \"s/KEY/$2-$4/\"\n", keys_json("KEY"));
  environment_.set("PATH", environment_.write("bin/aws", script, 0700).parent_path().string() + ":/usr/bin:/bin");
  use_only_config("[default]\nsso_session=s\nsso_account_id=1\n");
  play({done});
  ASSERT_OK(call());
  EXPECT_THAT(signer(0), HasSubstr("=export-credentials-default/"));
}

TEST_F(AwsApi, AsksTheContainersEndpoint) {
  LoopbackServer agent(in_turn({Response{.body = keys_json("TASK")}}));
  use_only_config("");
  environment_.set("AWS_CONTAINER_CREDENTIALS_FULL_URI", agent.url() + "/v1");
  environment_.set("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE", environment_.write("token", "pod\n"));
  play({done});
  ASSERT_OK(call());
  EXPECT_EQ(agent.requests().at(0).headers["authorization"], "pod");
  EXPECT_THAT(signer(0), HasSubstr("=TASK/"));
}

TEST_F(AwsApi, TakesRegionAndRoleFromTheInstance) {
  const Response token{.body = "token"};
  LoopbackServer metadata(in_turn(
      {token, Response{.body = "cn-north-1"}, token, Response{.body = "role\n"}, Response{.body = keys_json("NODE")}}));
  use_metadata(metadata);
  use_only_config("");
  environment_.unset("AWS_REGION");
  play({done});
  ASSERT_OK(call());
  EXPECT_EQ(api().partition(), "aws-cn");
  EXPECT_EQ(metadata.requests().back().target, "/latest/meta-data/iam/security-credentials/role");
  EXPECT_THAT(signer(0), HasSubstr("=NODE/"));
}

TEST_F(AwsApi, SaysWhatIsMissing) {
  LoopbackServer metadata(in_turn({Response{}}));
  environment_.set("AWS_EC2_METADATA_SERVICE_ENDPOINT", metadata.url());
  use_only_config("");
  play({done});
  const Error error = call().error();
  EXPECT_EQ(error.code, "no_credentials");
  EXPECT_THAT(error.cause, AllOf(HasSubstr("profile 'default'"), HasSubstr("AWS_EC2_METADATA_DISABLED")));
  environment_.unset("AWS_REGION");
  EXPECT_EQ(code_of(Api::open({})), "no_region");
  EXPECT_EQ(metadata.connections() + server_->connections(), 0);
}

TEST_F(AwsApi, MetadataKeepsAndRenewsItsToken) {
  LoopbackServer server(
      in_turn({Response{.body = "old"}, Response{.status = 404}, Response{.status = 401}, Response{.body = "new"},
               Response{.status = 429}, Response{.body = "i-1"}, Response{.status = 403}}));
  use_metadata(server);
  Metadata metadata;
  EXPECT_EQ(metadata.get("meta-data/spot/instance-action").value(), std::nullopt);
  EXPECT_EQ(metadata.get("meta-data/instance-id").value(), "i-1");
  EXPECT_EQ(server.requests().back().headers["x-aws-ec2-metadata-token"], "new");
  EXPECT_EQ(code_of(metadata.get("meta-data/instance-id")), "no_metadata");
}

}  // namespace
}  // namespace neap::provider::aws
