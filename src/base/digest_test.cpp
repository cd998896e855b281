#include "base/digest.h"

#include <gmock/gmock.h>

#include "base/testing.h"

namespace neap {
namespace {

TEST(DigestNote, HoldsOnlyUntilTheFileIsReplaced) {
  const ScratchDirectory scratch;
  const Path file = scratch.path() / "program";
  ASSERT_TRUE(write_atomically(file, "old"));
  const std::string note = digest_note(file).value();
  EXPECT_EQ(sha256_of_file(file, note), sha256_hex("old"));
  EXPECT_EQ(sha256_of_file(file, note + "-unread"), sha256_hex("old") + "-unread");
  EXPECT_EQ(sha256_of_file(file, ""), sha256_hex("old"));
  ASSERT_TRUE(write_atomically(file, "new"));
  EXPECT_EQ(sha256_of_file(file, note), sha256_hex("new"));
  ASSERT_TRUE(remove_tree(file));
  EXPECT_FALSE(sha256_of_file(file, note));
}

}  // namespace
}  // namespace neap
