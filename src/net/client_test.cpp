// The client against a server that follows a script, so that it can misbehave.

#include "net/client.h"

#include <poll.h>

#include <thread>

#include "base/testing.h"
#include "net/route.h"
#include "net/socket.h"
#include "net/wire.h"

namespace neap::net {
namespace {

constexpr Duration long_enough = 30s;
const std::string ok = "HTTP/1.1 200 OK\r\ncontent-length: 2\r\n\r\nok";

// For each connection, the bytes that answer each request. After the last it hangs up.
using Script = std::vector<std::vector<std::string>>;

class ClientTest : public testing::Test {
 protected:
  void play(Script script) {
    server_ = std::jthread([this, script = std::move(script)] {
      const Deadline deadline(long_enough);
      for (const auto& answers : script) {
        ASSERT_OK(await_socket(listener_.get(), POLLIN, deadline));
        Stream stream(accept_from(listener_.get()).value().value().socket);
        for (std::string_view answer : answers) {
          Parser<Request> parser(1000);
          for (std::string bytes; parser.feed(bytes) != Parsed::complete;) {
            ASSERT_TRUE(drive(stream, [&] { return stream.read(bytes); }, deadline) == Progress::made);
          }
          while (!answer.empty()) ASSERT_OK(drive(stream, [&] { return stream.write(answer); }, deadline));
        }
      }
    });
  }

  // The body, or the error's code.
  std::string ask(const Request& request = {.target = "/"}, Duration timeout = long_enough) {
    const auto response = client_.send(request, timeout);
    return response ? response->body : response.error().code;
  }

  bool someone_is_connecting() { return wait_readable(listener_.get(), 0ms); }

  ScratchDirectory directory_;
  Fd listener_ = open_unix_listener(directory_.path() / "socket").value();
  Client client_{UnixServer{directory_.path() / "socket"}};
  std::jthread server_;
};

TEST_F(ClientTest, ReadsEveryFraming) {
  play({{ok, "HTTP/1.1 100 Continue\r\n\r\n" + ok,
         "HTTP/1.1 200 OK\r\ntransfer-encoding: chunked\r\n\r\n1\r\no\r\n1\r\nk\r\n0\r\n\r\n",
         "HTTP/1.1 200 OK\r\n\r\nok"}});
  for (int i = 0; i < 4; ++i) EXPECT_EQ(ask(), "ok") << i;
}

TEST_F(ClientTest, ResendsWhenTheKeptConnectionWasClosed) {
  play({{ok}, {ok, ""}, {ok}});
  for (int i = 0; i < 3; ++i) EXPECT_EQ(ask(), "ok") << i;
}

TEST_F(ClientTest, ResendsOnlyOnce) {
  play({{ok, ""}, {""}});
  EXPECT_EQ(ask(), "ok");
  EXPECT_EQ(ask(), "unreachable");
  EXPECT_FALSE(someone_is_connecting());
}

TEST_F(ClientTest, DoesNotResendOnceTheReplyHasBegun) {
  play({{ok, ok.substr(0, 1)}, {ok, ok.substr(0, ok.size() - 1)}});
  for (int i = 0; i < 2; ++i) {
    EXPECT_EQ(ask(), "ok");
    EXPECT_EQ(ask(), "unreachable");
  }
  EXPECT_FALSE(someone_is_connecting());
}

TEST_F(ClientTest, RefusesBadReplies) {
  play({{"SSH-2.0-OpenSSH\r\n\r\n"}, {"HTTP/1.1 200 OK\r\ncontent-length: 268435457\r\n\r\nx"}});
  EXPECT_EQ(ask(), "bad_message");
  EXPECT_EQ(ask(), "bad_message");
}

TEST_F(ClientTest, RefusesTextThatWouldBreakTheFraming) {
  EXPECT_EQ(ask({.target = "/a b"}), "bad_message");
  EXPECT_EQ(ask({.target = "/", .headers = {{"a", "b\r\nc: d"}}}), "bad_message");
  EXPECT_FALSE(someone_is_connecting());
}

TEST_F(ClientTest, TimesOutWhileReadingWritingOrShakingHands) {
  EXPECT_EQ(ask({.target = "/"}, 20ms), "timeout");
  EXPECT_EQ(ask({.target = "/", .body = std::string(8 << 20, 'x')}, 20ms), "timeout");
  const Address loopback("127.0.0.1");
  const Fd silent = open_tcp_listener(loopback, 0).value();
  client_ = Client(PinnedServer{.address = loopback, .port = local_port(silent).value()});
  EXPECT_EQ(ask({.target = "/"}, 50ms), "timeout");
}

TEST_F(ClientTest, ReportsAnAbsentServer) {
  listener_.close();
  EXPECT_EQ(ask(), "unreachable");
  client_ = Client(PinnedServer{.address = Address("not an address"), .port = 1});
  EXPECT_EQ(ask(), "unreachable");
}

}  // namespace
}  // namespace neap::net
