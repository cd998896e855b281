#pragma once

// Where credentials come from, in the order of AWS's own tools. No I/O.

#include <variant>

#include "net/url.h"
#include "provider/aws/client/api.h"
#include "provider/aws/client/credentials.h"
#include "provider/aws/client/settings.h"

namespace neap::provider::aws::client {

struct FromProcess {
  std::string profile;
  std::string command;
};

// For single sign-on, MFA and whatever else needs the AWS CLI's caches or a person.
struct FromAwsCli {
  std::string profile;
};

struct FromWebIdentity {
  Path token_file;
  Parameters role;
};

struct FromContainer {
  net::Url url;
  std::string token;
  Path token_file;
};

struct FromInstanceRole {
  std::string tried_before;  // for the message; empty if a profile asks for this source
};

using CredentialSource =
    std::variant<Credentials, FromProcess, FromAwsCli, FromWebIdentity, FromContainer, FromInstanceRole>;

struct CredentialPlan {
  CredentialSource source;
  std::vector<Parameters> roles;  // for AssumeRole, each with the credentials before it
};

Result<CredentialPlan> plan_credentials(const Settings& settings);

}  // namespace neap::provider::aws::client
