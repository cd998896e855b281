#include "slurm/accounting.h"

#include <gmock/gmock.h>

#include "slurm/prologs.h"

namespace neap::slurm {
namespace {

using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;

TEST(Accounting, LeavesWithAllThatNeedsIt) {
  Scheduling scheduling{
      .partitions = {{.name = "q", .settings = {{"QoS", "short"}, {"MaxTime", "5"}}}},
      .settings = {{{"AccountingStorageTRES", "gres/gpu"}}, {{"PreemptType", "preempt/qos"}, {"KillWait", "9"}}},
      .included = {.content = " accountingstorageenforce=limits\nMinJobAge=9\n"}};
  EXPECT_EQ(without_accounting(scheduling), scheduling);
  scheduling.accounting.keeper = Bookkeeper::head;
  EXPECT_EQ(without_accounting(scheduling), (Scheduling{.partitions = {{.name = "q", .settings = {{"MaxTime", "5"}}}},
                                                        .settings = {{{"KillWait", "9"}}},
                                                        .included = {.content = "MinJobAge=9\n"}}));
}

TEST(Accounting, NamesTheDatabaseAfterTheClusterAndRefusesAPasswordThatWouldBeLogged) {
  const auto render = [](std::string_view password) {
    return render_slurmdbd_conf(ClusterName("My-Lab"), {.keeper = Bookkeeper::database}, password, "/pid");
  };
  EXPECT_THAT(*render("a#b\\c\"d"), HasSubstr("StoragePass=a\\#b\\\\c\"d\nStorageLoc=my_lab\n"));
  for (const char* password : {"xyz\nLogFile=/x", "\"xyz\"", "xyz \""})
    EXPECT_THAT(render(password).error().cause, Not(HasSubstr("xyz")));
}

TEST(GpuChecks, StandInForWhicheverPrologSlurmWouldHaveRun) {
  Scheduling scheduling{.settings = {{{"prolog", "/mine/*"}, {"Epilog", "/after"}}, {{"PrologFlags", "Contain"}}}};
  const auto render = [&] { return render_slurm_conf(ClusterName("c"), scheduling, {.version = {22, 5}}); };
  EXPECT_THAT(render(), AllOf(HasSubstr("prolog=/mine/*"), Not(HasSubstr("nohold")), Not(HasSubstr("Alloc"))));
  scheduling.gpu_checks = {"q/c"};
  EXPECT_THAT(render(), AllOf(Not(HasSubstr("/mine")), HasSubstr("\nEpilog=/after\n"),
                              HasSubstr("PrologFlags=Alloc,Contain\n"), EndsWith("neap-job-prolog\n")));
  constexpr auto site = "# Prolog=/old\nProlog = \"/site's own\" # why\nPrologFlags=x11\n";
  EXPECT_THAT(user_job_prologs(scheduling, "", {22, 5}), ElementsAre("/mine/*"));
  EXPECT_THAT(user_job_prologs(scheduling, site, {22, 5}), ElementsAre("/site's own"));
  EXPECT_THAT(user_job_prologs(scheduling, site, {24, 5}), ElementsAre("/mine/*"));
}

}  // namespace
}  // namespace neap::slurm
