#include "base/process.h"

#include <fcntl.h>
#include <gmock/gmock.h>

#include "base/accounts.h"
#include "base/testing.h"

namespace neap {
namespace {

TEST(Process, CarriesInputOutputAndStatus) {
  const std::string large(300'000, 'x');
  const auto output =
      run({.argv = {"sh", "-c", "cat; echo $A >&2; exit 3"}, .environment = {{"A", "b c"}}}, 60s, large);
  ASSERT_OK(output);
  EXPECT_EQ(output->out, large);
  EXPECT_EQ(output->err, "b c\n");
  EXPECT_EQ(output->exit.status, 3);
}

TEST(Process, GivesEachLineOfMoreThanAPipeHolds) {
  int lines = 0;
  bool in_order = true;
  const auto take = [&](std::string_view line) { in_order &= line == std::to_string(++lines); };
  ASSERT_OK(for_each_line_of({.argv = {"sh", "-c", "seq 400000; echo noise >&2; printf 400001"}}, 60s, take));
  EXPECT_TRUE(in_order);
  EXPECT_EQ(lines, 400'001);
  EXPECT_EQ(for_each_line_of({.argv = {"sh", "-c", "echo 1; sleep 600"}}, 50ms, take).error().code, "timeout");
}

TEST(Process, FailuresNameTheirCause) {
  EXPECT_EQ(run({.argv = {"no-such-program"}}, 60s).error().code, "missing_program");
  EXPECT_THAT(run({.argv = {"/etc/passwd"}}, 60s).error().cause, testing::HasSubstr("Permission denied"));
  EXPECT_EQ(output_of({.argv = {"sh", "-c", "sleep 600 & wait"}}, 20ms).error().code, "timeout");
  EXPECT_EQ(output_of({.argv = {"sh", "-c", "echo why >&2; kill -9 $$"}}, 60s).error().cause,
            "sh exited with status 137: why");
}

TEST(Process, AChildInheritsNoOtherDescriptor) {
  const Fd leaky(open("/dev/null", O_RDONLY));
  EXPECT_FALSE(output_of({.argv = {"test", "-e", leaky.path()}}, 60s));
}

TEST(Files, AtomicWritesLeaveNothingElseBehind) {
  const ScratchDirectory scratch;
  const Path folder = scratch.path() / "a/b";
  ASSERT_OK(make_directory(folder / "in-the-way"));
  ASSERT_OK(write_atomically(folder / "file", "one"));
  ASSERT_OK(write_atomically(folder / "file", "two", {.mode = 0400, .durable = true}));
  EXPECT_FALSE(write_atomically(folder / "in-the-way", "three"));
  EXPECT_THAT(*list_directory(folder), testing::ElementsAre("file", "in-the-way"));
  EXPECT_EQ(read_file(folder / "file"), "two");
  EXPECT_EQ(status(folder / "file").permissions(), std::filesystem::perms::owner_read);
  EXPECT_EQ(read_file(folder / "file", 2).error().code, "too_large");
  EXPECT_EQ(*read_file_if_present(folder / "absent"), std::nullopt);
}

TEST(Accounts, AreLookedUp) {
  EXPECT_EQ(find_account_with_groups("0")->name, "root");
  EXPECT_EQ(find_account("no-such-user").error().code, "no_such_user");
  EXPECT_FALSE(parse_account("a:x:b:0::/:/bin/sh"));
}

}  // namespace
}  // namespace neap
