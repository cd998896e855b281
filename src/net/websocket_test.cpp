#include "net/websocket.h"

#include <gtest/gtest.h>

namespace neap::net {
namespace {

// The example in section 5.7 of RFC 6455.
TEST(WebSocket, ReadsPlainAndMaskedFrames) {
  std::string bytes = "\x81\x05Hello\x81\x85\x37\xfa\x21\x3d\x7f\x9f\x4d\x51\x58";
  for (int i = 0; i < 2; ++i) EXPECT_EQ(take_frame(bytes), (Frame{Opcode::text, "Hello"}));
  EXPECT_EQ(bytes, "");
}

TEST(WebSocket, AFrameOfAnySizeIsTakenOnlyOnceItIsWhole) {
  for (const std::size_t size : {0, 125, 126, 65535, 65536}) {
    const Frame frame{.payload = std::string(size, 'x')};
    const std::string wire = to_wire(frame);
    for (const std::size_t cut : {std::size_t{1}, std::size_t{3}, wire.size() - 1}) {
      std::string bytes = wire.substr(0, cut);
      EXPECT_FALSE(take_frame(bytes)) << size;
      bytes += wire.substr(cut) + "next";
      EXPECT_EQ(take_frame(bytes), frame) << size;
      EXPECT_EQ(bytes, "next");
    }
  }
}

}  // namespace
}  // namespace neap::net
