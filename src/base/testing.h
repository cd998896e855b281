#pragma once

// Shared by the unit tests.

#include <gtest/gtest.h>

#include <cstdlib>

#include "base/digest.h"
#include "base/files.h"

#define ASSERT_OK(...)                                           \
  do {                                                           \
    const auto& asserted = (__VA_ARGS__);                        \
    ASSERT_TRUE(asserted.has_value()) << asserted.error().cause; \
  } while (false)

// Declares `path` as a file of the reference material beside the checkout, or skips the test.
#define SHARED_FILE_OR_SKIP(path, relative)                         \
  const ::neap::Path path = ::neap::Path("../shared") / (relative); \
  if (!::neap::path_exists(path)) GTEST_SKIP() << "skipped: " << (path) << " is not there"

namespace neap {

class ScratchDirectory {
 public:
  ScratchDirectory() { std::filesystem::create_directory(path_); }
  ScratchDirectory(const ScratchDirectory&) = delete;
  ScratchDirectory& operator=(const ScratchDirectory&) = delete;
  ~ScratchDirectory() { EXPECT_TRUE(remove_tree(path_).has_value()); }
  const Path& path() const { return path_; }

 private:
  Path path_ = std::filesystem::temp_directory_path() / ("neap-test-" + random_hex(12));
};

}  // namespace neap
