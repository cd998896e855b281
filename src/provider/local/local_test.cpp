#include <gmock/gmock.h>

#include "base/testing.h"
#include "provider/local/slurm_version.h"

namespace neap::provider::local {
namespace {

using namespace std::string_literals;

TEST(SlurmVersion, IsTheOneSuchTextInTheProgram) {
  EXPECT_EQ(version_in_program("127.0.0.1\0slurm 24.11.5\0GLIBC_2.2.5\0"s + "24.11.5\0"s), "24.11.5");
  EXPECT_EQ(version_in_program("25.05.0-0rc1\0"s), "25.05.0");
  EXPECT_EQ(version_in_program("24.11.5\0"s + "23.02.7\0"s), std::nullopt);
  EXPECT_EQ(version_in_program("#!/bin/sh\n"), std::nullopt);
}

TEST(SlurmVersion, FollowsLinksWithinTheImage) {
  const ScratchDirectory image;
  EXPECT_EQ(slurm_version_of(image.path()), std::nullopt);
  for (const auto* folder : {"usr/sbin", "usr/bin"}) ASSERT_OK(make_directory(image.path() / folder));
  for (const auto* program : {"usr/sbin/slurmd", "usr/bin/sinfo", "usr/sbin/slurmctld-wlm"})
    ASSERT_OK(write_atomically(image.path() / program, "30.05.1\0"s));
  ASSERT_OK(make_symlink("/usr/sbin/slurmctld-wlm", image.path() / "usr/sbin/slurmctld"));
  EXPECT_EQ(slurm_version_of(image.path()), "30.05.1");
}

}  // namespace
}  // namespace neap::provider::local
