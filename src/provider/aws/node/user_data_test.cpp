#include "provider/aws/node/user_data.h"

#include <gmock/gmock.h>

#include "base/process.h"
#include "base/testing.h"
#include "base/text.h"

namespace neap::provider::aws {
namespace {

using testing::HasSubstr;

const BootData node{.provider = ProviderKind::aws,
                    .controller = Address("10.0.0.4"),
                    .fingerprint = sha256_hex("key"),
                    .program = sha256_hex("program")};
const BootData head{.provider = ProviderKind::aws,
                    .role = Role::head,
                    .program = sha256_hex("program"),
                    .cluster = ClusterName("it's $(odd) `too`"),
                    .volume = "vol-1"};

std::string head_script() { return head_user_data(head, "neap-1", "eu-west-1", "https://s3.eu-west-1.amazonaws.com"); }

// Runs `command` after the script's definitions, without the part that acts.
std::string evaluate(const std::string& script, const std::string& command) {
  const auto acts = script.find("\nevidence=");
  EXPECT_NE(acts, std::string::npos);
  if (acts == std::string::npos) return {};
  const auto printed =
      output_of({.argv = {"bash", "-c", script.substr(0, acts + 1) + command}, .inherit_environment = false}, 30s);
  return printed ? *printed : printed.error().cause;
}

TEST(UserData, IsValidBashWithinTheLimit) {
  for (const auto& script : {head_script(), node_user_data(node)}) {
    EXPECT_TRUE(script.starts_with("#!/bin/bash\n"));
    EXPECT_LT(script.size(), 16000U);
    ASSERT_OK(output_of({.argv = {"bash", "-n"}}, 30s, script));
  }
}

TEST(UserData, CarriesBootDataUnchanged) {
  EXPECT_EQ(evaluate(head_script(), R"(printf %s "$boot_data")"), encode(head));
}

TEST(UserData, NamesItsSource) {
  EXPECT_EQ(evaluate(head_script(), "echo $url $on_failure"),
            "https://neap-1.s3.eu-west-1.amazonaws.com/programs/" + head.program + " stay\n");
  EXPECT_EQ(evaluate(node_user_data(node), "echo $url $on_failure"), "https://10.0.0.4:6830/v1/program power-off\n");
}

// The expected values are from Python's hmac module.
TEST(UserData, DerivesSignaturesFromShortAndLongSecrets) {
  EXPECT_EQ(evaluate(head_script(), "signature secret 20260131 eu-west-1 s3 aws4_request text"),
            "2dec58bf8c655f7bdd4fa44c3af2f7f5fd5b6c0f1fc963ef38f0d85902b7a861");
  EXPECT_EQ(evaluate(head_script(), "signature " + std::string(70, 'x') + " text"),
            "42ff7e97cbd2815632d404f62bb12b2f70d07bb5bd78a2fd69dfab5df2dce094");
}

TEST(UserData, FailureIsADocumentWhateverTheEvidence) {
  const std::string printed =
      evaluate(node_user_data(node), R"(failure_line "$cannot_fetch" $'curl: "no" \\ &\nroute')");
  ASSERT_TRUE(printed.starts_with(console_failure_mark)) << printed;
  const auto error = decode<Error>(printed.substr(console_failure_mark.size()));
  ASSERT_OK(error);
  EXPECT_THAT(error->cause, HasSubstr("https://10.0.0.4:6830/v1/program: curl: no   route"));
  EXPECT_THAT(error->fix, HasSubstr("6830"));
}

}  // namespace
}  // namespace neap::provider::aws
