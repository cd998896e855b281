#include <gmock/gmock.h>

#include "sandbox/accounts.h"
#include "sandbox/id_map.h"
#include "sandbox/image.h"
#include "sandbox/network.h"
#include "sandbox/probe.h"

namespace neap::sandbox {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

TEST(IdMap, TheSandboxesRootIsNeverTheHostsWhereThatCanBeHelped) {
  const std::string all = "0 0 4294967295\n";
  const IdMap shifted = choose_id_map({.uid_map = all, .gid_map = all});
  EXPECT_EQ(shifted.mode, IdMode::shifted);
  EXPECT_GT(shifted.root().user, 1U << 30);
  const std::string container = "1 100000 65536\n0 1000 1\n";
  EXPECT_THAT(choose_id_map({.uid_map = container, .gid_map = container}).users,
              ElementsAre(IdRange{0, 0, 1}, IdRange{1, 1, 65536}));
  EXPECT_EQ(choose_id_map({.uid_map = "0 1000 1\n", .gid_map = "0 1000 1\n"}).mode, IdMode::single);
}

TEST(IdMap, AUserNeedsAWholeRangeAndTheHelpers) {
  HostIds host{.caller = {1000, 100},
               .caller_name = "me",
               .subuid = "other:100000:65536\nme:200000:10\nme:300000:65536\n",
               .subgid = "1000:400000:65536\n",
               .has_map_helpers = true};
  EXPECT_THAT(choose_id_map(host).users, ElementsAre(IdRange{0, 1000, 1}, IdRange{1, 300000, 65535}));
  EXPECT_THAT(choose_id_map(host).groups, ElementsAre(IdRange{0, 100, 1}, IdRange{1, 400000, 65535}));
  host.has_map_helpers = false;
  EXPECT_EQ(choose_id_map(host).mode, IdMode::single);
}

TEST(Accounts, KeepTheSystemsAndDropThePeople) {
  const auto* passwd =
      "root:hash:0:0::/root:/bin/zsh\nbin:hash:2:2::/:/bin/false\nme:x:1000:1000::/home/me:/bin/sh\nodd:x:401:1::/:\n";
  const AccountFiles files = sandbox_accounts(passwd, "tty:x:5:me\n", "ubuntu", false);
  EXPECT_THAT(files.passwd, HasSubstr("ubuntu:x:1000:1000::/home/ubuntu:/bin/bash\n"));
  EXPECT_THAT(files.passwd, HasSubstr("bin:x:2:2:"));
  for (const auto* gone : {"me:", "odd", "hash"}) EXPECT_THAT(files.passwd, Not(HasSubstr(gone)));
  EXPECT_THAT(files.group, HasSubstr("tty:x:5:\n"));
  EXPECT_THAT(sandbox_accounts(passwd, "tty:x:5:\n", "ubuntu", true).passwd, HasSubstr("slurm:x:0:0:"));
}

TEST(Probe, NamesTheSwitchAndItsCommand) {
  const Error symptom{.cause = "cannot mount"};
  EXPECT_THAT(explain_refusal(symptom, {.unprivileged_userns_clone = 0}, false, "/n").fix,
              HasSubstr("unprivileged_userns_clone=1"));
  const KernelSwitches ubuntu{.apparmor_restrict_unprivileged_userns = 1};
  EXPECT_THAT(explain_refusal(symptom, ubuntu, false, "/n").fix,
              HasSubstr("profile neap \"/n\" flags=(unconfined) { userns, }"));
  EXPECT_THAT(explain_refusal(symptom, ubuntu, true, "/n").fix, HasSubstr("--privileged"));
}

TEST(Image, FindsMountsInsideADirectory) {
  const auto* mountinfo = "1 0 8:1 / /usr rw\n2 1 0:2 / /my\\040image/opt/x rw\n3 1 0:3 / /usrs/a rw\n";
  EXPECT_FALSE(has_mounts_inside(mountinfo, "/usr"));
  EXPECT_TRUE(has_mounts_inside(mountinfo, "/my image/opt"));
}

TEST(AddressPool, ReusesAnAddressSoonButNotAtOnce) {
  AddressPool pool;
  const HostNumber held = pool.take();
  std::vector<HostNumber> taken;
  for (int i = 0; i < 20; ++i) pool.give_back(taken.emplace_back(pool.take()));
  EXPECT_THAT(taken, Not(testing::Contains(held)));
  EXPECT_EQ(std::ranges::adjacent_find(taken), taken.end());
  EXPECT_LT(std::set(taken.begin(), taken.end()).size(), 10U);
}

}  // namespace
}  // namespace neap::sandbox
