#include "provider/host_keys.h"

#include <gmock/gmock.h>

#include "base/testing.h"

namespace neap::provider {
namespace {

using testing::ElementsAre;

TEST(HostKeys, ReplaceAllOthersAndNothingElse) {
  const ScratchDirectory ssh;
  for (const auto* name : {"ssh_host_rsa_key", "ssh_host_rsa_key.pub", "sshd_config"})
    ASSERT_OK(write_atomically(ssh.path() / name, ""));
  EXPECT_FALSE(replace_host_keys(ssh.path(), {}));
  EXPECT_FALSE(replace_host_keys(ssh.path(), {{"ssh_host_a_key", ""}, {"sshd_config", ""}}));
  ASSERT_OK(replace_host_keys(ssh.path(), {{"ssh_host_a_key", "secret"}, {"ssh_host_a_key.pub", "public"}}));
  EXPECT_THAT(list_directory(ssh.path()).value(), ElementsAre("ssh_host_a_key", "ssh_host_a_key.pub", "sshd_config"));
  EXPECT_THAT(list_host_keys(ssh.path()).value(), ElementsAre(ssh.path() / "ssh_host_a_key"));
  EXPECT_EQ(status(ssh.path() / "ssh_host_a_key").permissions(), std::filesystem::perms(0600));
}

TEST(HostKeys, AreNamedBeforeAnyMatchBlock) {
  const std::string once = with_host_keys("HostKeyAlgorithms a\n\n  hostkey=/old\nMatch User b\n", {"/new"});
  EXPECT_EQ(once, "HostKey /new\nHostKeyAlgorithms a\n\nMatch User b\n");
  EXPECT_EQ(with_host_keys(once, {"/new"}), once);
}

}  // namespace
}  // namespace neap::provider
