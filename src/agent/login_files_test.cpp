#include "agent/login_files.h"

#include <gmock/gmock.h>

namespace neap::agent {
namespace {

using testing::HasSubstr;
using testing::Not;

const AccountFiles images_accounts{"root:x:0:0::/root:/bin/sh\nubuntu:x:1000:1000::/home/ubuntu:/bin/bash\n",
                                   "root:x:0:\nubuntu:x:1000:\nlab:x:2000:ubuntu\n"};

TEST(ListedUsers, ReplaceThoseBeforeAndLeaveTheImagesAlone) {
  const std::vector<ListedUser> first{{"ada", 3001}, {"bob", 3002}};
  const std::vector<ListedUser> second{{"bob", 3001}};
  const AccountFiles both = *with_users(images_accounts, first, false);
  EXPECT_THAT(both.passwd, HasSubstr("\nada:*:3001:3001:listed in the cluster file:/home/ada:/bin/bash\n"));
  EXPECT_THAT(both.group, HasSubstr("\nada:*:3001:\n"));
  EXPECT_EQ(with_users(both, first, false), both);
  EXPECT_EQ(with_users(both, second, false), with_users(images_accounts, second, false));
  EXPECT_EQ(with_users(both, {}, false), images_accounts);
  EXPECT_THAT(with_users(images_accounts, first, true)->passwd, HasSubstr("\nbob:*:0:0:"));
}

TEST(ListedUsers, NeverTakeANameOrANumberOfTheImages) {
  const std::pair<ListedUser, std::string> cases[] = {{{"ubuntu", 3001}, "a user ubuntu"},
                                                      {{"lab", 3001}, "a group lab"},
                                                      {{"ada", 1000}, "user ubuntu has"},
                                                      {{"ada", 2000}, "group lab has"}};
  for (const auto& [user, cause] : cases)
    EXPECT_THAT(with_users(images_accounts, {&user, 1}, false).error().cause, HasSubstr(cause));
}

TEST(Sssd, HasParallelClustersDefaultsUnlessTheFileSaysOtherwise) {
  DirectoryService directory{.domain = "corp.example.com", .addresses = "a.example.com, ldap://b"};
  auto settings = domain_settings(directory);
  EXPECT_EQ(settings["ldap_search_base"], "dc=corp,dc=example,dc=com");
  EXPECT_EQ(settings["ldap_uri"], "ldaps://a.example.com,ldap://b");
  EXPECT_EQ(settings["ldap_schema"], "AD");
  EXPECT_FALSE(settings.contains("access_provider") || settings.contains("ldap_tls_cacert"));
  directory = {.domain = "DC=a,DC=b", .access_filter = "(x=y)", .settings = {{"ldap_schema", "rfc2307"}}};
  settings = domain_settings(directory);
  EXPECT_EQ(settings["ldap_search_base"], "DC=a,DC=b");
  EXPECT_EQ(settings["ldap_schema"], "rfc2307");
  EXPECT_EQ(settings["access_provider"], "ldap");
}

TEST(Sssd, JoinsTheNameServicesOnce) {
  const std::string joined =
      with_sssd("# passwd: old\npasswd:  files systemd # mine\n\ngroup: sss files\nhosts: dns\n");
  EXPECT_EQ(joined, "# passwd: old\npasswd:  files systemd sss\n\ngroup: sss files\nhosts: dns\n");
  EXPECT_EQ(with_sssd(joined), joined);
  EXPECT_EQ(with_sssd("passwd: files\n"), "passwd: files sss\ngroup: files sss\n");
}

TEST(PamRules, AreOnlyThoseThatTheFileAsksFor) {
  const NodeName node("q-1");
  NodeConfig config{.user = "ubuntu", .logins = {.users = {{"ada", 3001}}}};
  EXPECT_EQ(pam_block("sshd", config, node), "");
  config.logins.need_a_job = true;
  EXPECT_THAT(pam_block("sshd", config, node), HasSubstr("has-a-job q-1 ubuntu\n"));
  EXPECT_EQ(pam_block("sudo", config, node), "");
  config.role = Role::login;
  EXPECT_EQ(pam_block("sshd", config, node), "");
  config.logins.directory.emplace();
  EXPECT_THAT(pam_block("sshd", config, node), HasSubstr("pam_sss.so"));
  EXPECT_THAT(pam_block("su", config, node), AllOf(HasSubstr("first-login with-key\n"), Not(HasSubstr("pam_sss"))));
}

}  // namespace
}  // namespace neap::agent
