#include "formats/testing.h"
#include "spec/nodes.h"

namespace neap::formats {
namespace {

Reading read_with_services(std::string_view neap, std::string_view slurm = "", std::string_view top = "") {
  return read_soundly(
      fmt::format("Neap: {{Provider: local, {}}}\nImage: {{Os: ubuntu2204}}\n"
                  "HeadNode: {{InstanceType: t3.medium}}\n"
                  "Scheduling: {{Scheduler: slurm, SlurmSettings: {{{}}}, SlurmQueues: [{{Name: q, "
                  "ComputeResources: [{{Name: c, InstanceType: c5.large}}]}}]}}\n{}",
                  neap, slurm, top));
}

constexpr auto a_database =
    "Database: {Uri: db, UserName: u, PasswordSecretArn: 'arn:aws:secretsmanager:r:1:secret:s'}";

std::string a_directory(std::string_view more) {
  return fmt::format(
      "DirectoryService: {{DomainName: a.b, DomainAddr: h, DomainReadOnlyUser: u, "
      "PasswordSecretArn: 'arn:aws:ssm:r:1:parameter/p', {}}}",
      more);
}

TEST(Services, AUsersIdDependsOnTheNameAlone) {
  const auto alone = read_with_services("Users: [{Name: ada}]").spec->logins.users;
  const auto among = read_with_services("Users: [{Name: zoe}, {Name: ada}, {Name: abe}]").spec->logins.users;
  EXPECT_EQ(alone.at(0), among.at(1));
  // Homes belong to it, so it must stay the same in every release.
  EXPECT_EQ(alone.at(0).id, 40381);
}

TEST(Services, RefuseWhatNoNodeCouldHave) {
  const std::pair<Reading, std::string> cases[] = {
      {read_with_services("Users: [{Name: ubuntu}]"), "has a user ubuntu already"},
      {read_with_services("Users: [{Name: 'a:b'}]"), "Name"},
      {read_with_services("Users: [{Name: '-a'}]"), "Name"},
      {read_with_services("Users: [{Name: a}, {Name: a}]"), "listed twice"},
      {read_with_services("Users: [{Name: a, Uid: 2000}, {Name: b, Uid: 2000}]"), "both have the id 2000"},
      {read_with_services("Users: [{Name: a, Uid: 0}]"), "Uid"},
      {read_with_services("Users: [{Name: a, PublicKeys: [~/.ssh/id_rsa.pub]}]"), "public SSH key"},
      {read_with_services(R"(Users: [{Name: a, PublicKeys: ["ssh-rsa AAAA\nssh-rsa AAAA"]}])"), "public SSH key"},
      {read_with_services("Accounting: true", a_database), "names no database"},
      {read_with_services("", "ExternalSlurmdbd: {Host: \"a\\nb\"}"), "control character"},
      {read_with_services("", "ExternalSlurmdbd: {Host: 'dbd:6819'}"), "Host is not a host's name"},
      {read_with_services("", "ExternalSlurmdbd: {Host: dbd, Port: 68190}"), "Port is not a port"},
      {read_with_services("", "", a_directory("AdditionalSssdConfigs: {ldap_default_authtok: x}")), "put a password"},
      {read_with_services("", "", a_directory("AdditionalSssdConfigs: {a: [b]}")), "sssd.conf"}};
  for (const auto& [reading, cause] : cases) EXPECT_THAT(errors_in(reading) + "\n", testing::HasSubstr(cause));
}

TEST(Services, ReplaceNoNode) {
  const Spec plain = *read_with_services("").spec;
  const Spec served = *read_with_services("Users: [{Name: ada}], SshNeedsJob: true",
                                          fmt::format("{}, MungeKeySecretArn: k", a_database), a_directory(""))
                           .spec;
  EXPECT_EQ(served.scheduling.accounting.port, 3306);
  for (const Group& group : groups_of(plain)) {
    EXPECT_NE(config_of(plain, group), config_of(served, group));
    EXPECT_EQ(fixed_part_of(config_of(plain, group)), fixed_part_of(config_of(served, group)));
  }
}

}  // namespace
}  // namespace neap::formats
