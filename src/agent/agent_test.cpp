#include <fcntl.h>
#include <gmock/gmock.h>

#include "agent/managed_block.h"
#include "agent/occupants.h"
#include "agent/services.h"
#include "agent/trial.h"
#include "base/ports.h"
#include "base/testing.h"

namespace neap::agent {
namespace {

using testing::EndsWith;
using testing::HasSubstr;
using testing::StartsWith;

TEST(ManagedBlock, ReplacesOnlyItsOwnLines) {
  const std::string once = with_block("theirs\n\nmore", "old\n", Position::first);
  EXPECT_THAT(once, EndsWith("old\n# END neap\ntheirs\n\nmore\n"));
  EXPECT_EQ(with_block(once, "old\n", Position::first), once);
  EXPECT_EQ(with_block("above\n" + once, "new\n", Position::first),
            with_block("above\ntheirs\n\nmore", "new\n", Position::first));
  EXPECT_THAT(with_block(once, "new\n", Position::last), StartsWith("theirs\n"));
}

TEST(ManagedBlock, LosesNoLineWhenItsEndMarkIsGone) {
  std::string damaged = with_block("theirs\n", "", Position::first);
  damaged.erase(damaged.find("# END"), std::string_view("# END neap\n").size());
  EXPECT_THAT(with_block(damaged, "new\n", Position::first), HasSubstr("theirs\n"));
}

TEST(HostsBlock, GivesEveryNameOneLine) {
  const std::vector all{NodeName("a"), NodeName("b")};
  EXPECT_EQ(hosts_block({{all[1], Address("10.0.0.9")}}, all), "10.0.0.9 b\n255.255.255.255 a\n");
}

TEST(Occupants, AreToldFromDaemons) {
  std::vector<Process> processes{{1, 0, "init"},
                                 {2, 0, ""},
                                 {3, 1, "sshd: /usr/sbin/sshd -D [listener] 0 of 10-100 startups"},
                                 {4, 1, "slurmstepd infinity"}};
  EXPECT_FALSE(has_a_session(processes) || runs_a_job(processes));
  processes.insert(processes.end(), {{5, 3, "sshd-session: ada [priv]"},
                                     {6, 5, "sshd-session: ada@pts/0"},
                                     {7, 6, "-bash"},
                                     {8, 1, "slurmstepd: [17.batch]"},
                                     {9, 8, "bash"},
                                     {10, 9, "solver"}});
  EXPECT_TRUE(has_a_session(processes) && runs_a_job(processes));
  EXPECT_THAT(session_leaders(processes), testing::ElementsAre(7));
  EXPECT_THAT(job_processes(processes), testing::ElementsAre(9, 10));
}

TEST(Trial, FindsThePluginsOfSlurmd) {
  const auto plugins =
      slurmd_plugins_in("PluginDir  = /a:/b\nTaskPlugin = task/none,task/odd\nProctrackType = (null)\n");
  EXPECT_THAT(plugins, testing::ElementsAre(
                           testing::Pair("task/odd", testing::ElementsAre("/a/task_odd.so", "/b/task_odd.so"))));
}

TEST(Services, ALogKeepsOneOlderPartAndItsWriter) {
  const ScratchDirectory folder;
  const Path log = folder.path() / "a.log";
  const Fd writer = open_file(log, O_WRONLY | O_CREAT | O_APPEND, 0600).value();
  for (const char* line : {"one\n", "two\n", "three\n", "four\n", "five\n"}) {
    ASSERT_OK(write_all(writer.get(), line, "the log"));
    trim_log(log, 8);
  }
  EXPECT_EQ(read_file(log), "five\n");
  EXPECT_EQ(read_file(log.native() + ".1"), "three\nfour\n");
  EXPECT_EQ(status(Path(log.native() + ".1")).permissions(), status(log).permissions());
}

TEST(Services, ReadTheKernelAndTheLogs) {
  const auto* table = "sl local rem st\n 0: 00000000:1AA4 00000000:0000 0A\n 1: 04004D0A:0016 0A004D0A:9000 01\n";
  EXPECT_TRUE(lists_listener(table, 6820));
  EXPECT_FALSE(lists_listener(table, 22));
  EXPECT_EQ(complaint_in("start\nerror: a\nstart\nerror: a\nfatal: b\nbye\n"), "error: a\nfatal: b");
  EXPECT_EQ(complaint_in("1\n2\n3\n4\n5\n"), "2\n3\n4\n5");
}

}  // namespace
}  // namespace neap::agent
