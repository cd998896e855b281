#include "controller/vault.h"

#include <gmock/gmock.h>

#include "net/encoding.h"

namespace neap::controller {
namespace {

TEST(Secrets, APasswordIsOneLine) {
  EXPECT_EQ(password_in(" a b \r\n"), " a b ");
  for (const char* text : {"", "\n", "xyz\nxyz"})
    EXPECT_THAT(password_in(text).error().cause, testing::Not(testing::HasSubstr("xyz")));
}

TEST(Secrets, AMungeKeyHasALengthThatMungeTakes) {
  for (const std::size_t size : {31, 32, 1024, 1025})
    EXPECT_EQ(munge_key_in(net::base64_encode(std::string(size, '\xff')) + "\n").has_value(), size % 2 == 0) << size;
  EXPECT_FALSE(munge_key_in(std::string(64, '!')));
}

}  // namespace
}  // namespace neap::controller
