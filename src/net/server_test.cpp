#include "net/server.h"

#include <fcntl.h>
#include <gmock/gmock.h>
#include <netinet/in.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include <atomic>
#include <future>
#include <mutex>

#include "base/testing.h"
#include "base/text.h"
#include "net/client.h"
#include "net/route.h"
#include "net/socket.h"

namespace neap::net {
namespace {

using testing::EndsWith;
using testing::HasSubstr;
using testing::StartsWith;

constexpr Duration long_enough = 30s;
const Address loopback("127.0.0.1");

Identity certified_by(const Identity& authority, const std::string& name) {
  const PrivateKey key = make_private_key().value();
  return {key, issue_certificate(authority, public_key_of(key).value(), name).value()};
}

bool eventually(const std::function<bool()>& done) { return wait_until(done, Deadline(long_enough)); }

void write_text(Stream& stream, std::string_view text) {
  while (!text.empty()) ASSERT_OK(drive(stream, [&] { return stream.write(text); }, Deadline(long_enough)));
}

std::string read_until_closed(Stream& stream) {
  const Deadline deadline(long_enough);
  std::string bytes;
  while (drive(stream, [&] { return stream.read(bytes); }, deadline) == Progress::made) continue;
  EXPECT_FALSE(deadline.passed());
  return bytes;
}

class ServerTest : public testing::Test {
 protected:
  void SetUp() override { start(); }

  void start(Patience patience = {}) {
    server_.emplace(patience);
    const Handler handler = std::bind_front(&ServerTest::handle, this);
    port_ = server_->listen_tls(loopback, port_, authority_, handler).value();
    ASSERT_OK(server_->listen_unix(socket_, handler));
  }

  void handle(const Request& request, const Peer& peer, const Reply& reply) {
    ++requests_;
    if (request.target == "/hold") {
      const std::lock_guard lock(mutex_);
      held_.push_back(reply);
    } else if (request.target == "/throw") {
      throw std::runtime_error("secret");
    } else if (request.target == "/name") {
      reply.send({.body = fmt::format("{} {}", peer.address, peer.certified_name.value_or("nobody"))});
    } else if (request.target == "/port") {
      reply.send({.body = std::to_string(peer.port)});
    } else if (request.target != "/drop") {
      reply.send({.status = 201, .headers = request.headers, .body = request.target + request.body});
    }
  }

  std::vector<Reply> await_held(std::size_t count) {
    EXPECT_TRUE(eventually([&] {
      const std::lock_guard lock(mutex_);
      return held_.size() == count;
    }));
    const std::lock_guard lock(mutex_);
    return std::exchange(held_, {});
  }

  PinnedServer pinned(std::optional<Identity> identity = {}) const {
    return {loopback, port_, fingerprint_of(public_key_of(authority_.key).value()).value(), std::move(identity)};
  }

  // The body, or the error's code.
  static std::string ask(Client& client, const std::string& target) {
    const auto response = client.send({.target = target}, long_enough);
    return response ? response->body : response.error().code;
  }
  static std::string ask(Client&& client, const std::string& target) { return ask(client, target); }

  Stream say(std::string_view text) {
    Stream stream(connect_unix(socket_, Deadline(long_enough)).value());
    write_text(stream, text);
    return stream;
  }

  std::string answer_to(std::string_view text) {
    Stream stream = say(text);
    return read_until_closed(stream);
  }

  ScratchDirectory directory_;
  Path socket_ = directory_.path() / "socket";
  Identity authority_ = make_authority("head").value();
  std::uint16_t port_ = 0;
  std::atomic<int> requests_ = 0;
  std::mutex mutex_;
  std::vector<Reply> held_;
  std::optional<Server> server_;
};

TEST_F(ServerTest, CarriesMessagesOverBothTransports) {
  const Request request{.target = "/a%2Fb?c=d+e", .headers = {{"x-test", "1"}}, .body = random_hex(64)};
  Client clients[] = {Client(pinned()), Client(UnixServer{socket_})};
  for (Client& client : clients) {
    EXPECT_EQ(client.send({.method = "HEAD", .target = "/"}, long_enough).value().body, "");
    const Response response = client.send(request, long_enough).value();
    EXPECT_EQ(response.status, 201);
    EXPECT_EQ(response.headers.at("x-test"), "1");
    EXPECT_EQ(response.body, request.target + request.body);
    for (const int excess : {0, 1, 20 << 20}) {
      const auto large = client.send({.target = "/", .body = std::string((4 << 20) + excess, 'x')}, long_enough);
      ASSERT_OK(large);
      EXPECT_EQ(large->status, excess ? 413 : 201);
      EXPECT_TRUE(excess || large->body.size() == (4 << 20) + 1);
    }
  }
}

TEST_F(ServerTest, NamesThePeer) {
  EXPECT_EQ(ask(Client(pinned()), "/name"), "127.0.0.1 nobody");
  EXPECT_EQ(ask(Client(pinned(certified_by(authority_, "i-1"))), "/name"), "127.0.0.1 i-1");
  EXPECT_EQ(ask(Client(pinned(certified_by(authority_, "head"))), "/name"), "127.0.0.1 head");
  EXPECT_EQ(ask(Client(UnixServer{socket_}), "/name"), " nobody");
}

TEST_F(ServerTest, StrangersNeverReachTheHandler) {
  const Identity namesake = make_authority("head").value();
  EXPECT_EQ(ask(Client(pinned(namesake)), "/"), "untrusted");
  EXPECT_EQ(ask(Client(pinned(certified_by(namesake, "i-1"))), "/"), "untrusted");
  EXPECT_EQ(ask(Client(pinned(certified_by(certified_by(authority_, "i-1"), "i-2"))), "/"), "untrusted");
  PinnedServer wrong_pin = pinned();
  wrong_pin.fingerprint = fingerprint_of(public_key_of(namesake.key).value()).value();
  EXPECT_EQ(ask(Client(wrong_pin), "/"), "untrusted");
  EXPECT_EQ(requests_, 0);
}

TEST_F(ServerTest, ClientKeepsItsConnectionAndSurvivesARestart) {
  Client client(pinned());
  EXPECT_EQ(ask(client, "/port"), ask(client, "/port"));
  start();
  EXPECT_EQ(client.send({.target = "/", .body = std::string(1 << 20, 'x')}, long_enough).value().status, 201);
}

TEST_F(ServerTest, PrivilegedPortsLeaveOutLustres) {
  if (geteuid() != 0) GTEST_SKIP() << "skipped: needs root";
  PinnedServer server = pinned();
  server.from_privileged_port = true;
  std::vector<Client> clients;
  for (int i = 0; i < 35; ++i) {
    const auto port = parse_integer(ask(clients.emplace_back(server), "/port")).value();
    EXPECT_TRUE(port >= 600 && port <= 1017 && port != 988) << port;
  }
  server_.reset();  // the side that closes first keeps the port for a minute
}

TEST_F(ServerTest, HoldsManyRepliesAndTakesTheFirstAnswerOfEach) {
  std::vector<Stream> streams;
  streams.reserve(300);
  for (int i = 0; i < 300; ++i) streams.push_back(say("GET /hold HTTP/1.1\r\nConnection: close\r\n\r\n"));
  const auto replies = await_held(streams.size());
  EXPECT_EQ(ask(Client(pinned()), "/meanwhile"), "/meanwhile");
  for (const Reply& reply : replies) {
    EXPECT_FALSE(reply.abandoned());
    reply.send({.body = "first"});
    reply.send({.body = "second"});
  }
  for (Stream& stream : streams) EXPECT_THAT(read_until_closed(stream), EndsWith("\r\n\r\nfirst"));
}

TEST_F(ServerTest, NoticesAHangUp) {
  const Route route = route_to(pinned());
  std::optional<Stream> stream = route.open(Deadline(long_enough)).value();
  write_text(*stream, "GET /hold HTTP/1.1\r\n\r\n");
  const Reply reply = await_held(1).at(0);
  EXPECT_FALSE(reply.abandoned());
  stream.reset();
  EXPECT_TRUE(eventually([&] { return reply.abandoned(); }));
  reply.send({});
}

TEST_F(ServerTest, RepliesMayOutliveIt) {
  Stream answered = say("GET /hold HTTP/1.1\r\n\r\n");
  const Reply early = await_held(1).at(0);
  auto unanswered = std::async(std::launch::async, [&] { return ask(Client(pinned()), "/hold"); });
  const Reply late = await_held(1).at(0);
  early.send({.body = "goodbye"});
  server_.reset();
  EXPECT_TRUE(late.abandoned());
  late.send({});
  EXPECT_THAT(read_until_closed(answered), EndsWith("goodbye"));
  EXPECT_EQ(unanswered.get(), "unreachable");
}

TEST_F(ServerTest, AnswersPipelinedRequestsInOrder) {
  EXPECT_THAT(answer_to("GET /1 HTTP/1.1\r\n\r\nGET /2 HTTP/1.0\r\n\r\n"),
              testing::AllOf(HasSubstr("/1HTTP/1.1 201"), EndsWith("/2")));
}

TEST_F(ServerTest, AnswersFaults) {
  const std::string chunked = "POST / HTTP/1.1\r\ntransfer-encoding: chunked\r\n\r\n";
  EXPECT_THAT(answer_to("nonsense\r\n\r\n"), StartsWith("HTTP/1.1 400"));
  EXPECT_THAT(answer_to("POST / HTTP/1.1\r\ncontent-length: -1\r\n\r\n"), StartsWith("HTTP/1.1 400"));
  EXPECT_THAT(answer_to(chunked + "400001\r\n"), StartsWith("HTTP/1.1 413"));
  EXPECT_THAT(answer_to(chunked + "1;" + std::string(99999, 'a')), StartsWith("HTTP/1.1 431"));
  EXPECT_THAT(answer_to("GET / HTTP/1.1\r\na: " + std::string(99999, 'a')), StartsWith("HTTP/1.1 431"));
  EXPECT_THAT(answer_to("GET /throw HTTP/1.0\r\n\r\n"), StartsWith("HTTP/1.1 500"));
  EXPECT_EQ(answer_to("GET /drop HTTP/1.1\r\n\r\n"), "");
}

TEST_F(ServerTest, DropsSlowClients) {
  start({.handshake = 20ms});
  Stream silent(connect_tcp(loopback, port_, SourcePort::any, Deadline(long_enough)).value());
  EXPECT_EQ(read_until_closed(silent), "");
  start({.request = 20ms});
  EXPECT_EQ(answer_to(""), "");
  start({.idle = 20ms});
  EXPECT_THAT(answer_to("GET /once HTTP/1.1\r\n\r\n"), EndsWith("/once"));
}

TEST_F(ServerTest, ClosesIdleConnectionsOnlyInACrowd) {
  start({.crowd = 1, .idle_in_a_crowd = 0ms});
  Client early(pinned());
  const std::string port = ask(early, "/port");
  Client late(pinned());
  const std::string first_port = ask(late, "/port");
  // It never notices, but for its port.
  EXPECT_TRUE(eventually([&] { return parse_integer(ask(late, "/port")).value() != parse_integer(first_port); }));
  EXPECT_EQ(ask(early, "/port"), port);
}

TEST_F(ServerTest, KnowsItsClientsInACrowd) {
  start({.crowd = 0});
  for (const std::string name : {"one", "two"}) {
    Client client(pinned(certified_by(authority_, name)));
    for (int i = 0; i < 2; ++i) EXPECT_EQ(ask(client, "/name"), "127.0.0.1 " + name);
  }
  EXPECT_EQ(ask(Client(pinned()), "/name"), "127.0.0.1 nobody");
}

TEST_F(ServerTest, AcceptsAgainAfterRunningOutOfDescriptors) {
  // UBSan needs descriptors the first time that it meets a type, so this has to come first.
  EXPECT_THAT(answer_to("GET /before HTTP/1.0\r\n\r\n"), EndsWith("/before"));
  Stream stream{Fd(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0))};
  const sockaddr_in address{.sin_family = AF_INET, .sin_port = htons(port_), .sin_addr = {htonl(INADDR_LOOPBACK)}};
  rlimit usual{};
  getrlimit(RLIMIT_NOFILE, &usual);
  const rlimit none{.rlim_cur = 1, .rlim_max = usual.rlim_max};
  setrlimit(RLIMIT_NOFILE, &none);
  const int connected = connect(stream.fd(), reinterpret_cast<const sockaddr*>(&address), sizeof address);
  shutdown(stream.fd(), SHUT_WR);
  const std::clock_t before = std::clock();
  const bool served_too_soon = wait_readable(stream.fd(), 300ms);
  const std::clock_t spent = std::clock() - before;
  setrlimit(RLIMIT_NOFILE, &usual);
  ASSERT_EQ(connected, 0);
  EXPECT_FALSE(served_too_soon);
  EXPECT_LT(spent, CLOCKS_PER_SEC / 20);
  EXPECT_EQ(ask(Client(pinned()), "/after"), "/after");
}

TEST_F(ServerTest, NoSocketSurvivesExec) {
  Client client(pinned());
  EXPECT_EQ(ask(client, "/"), "/");
  for (int fd = 3; fd < 64; ++fd) {
    int listening = 0;
    socklen_t size = sizeof listening;
    if (getsockopt(fd, SOL_SOCKET, SO_ACCEPTCONN, &listening, &size) != 0) continue;
    EXPECT_TRUE(fcntl(fd, F_GETFD) & FD_CLOEXEC) << fd;
  }
}

TEST_F(ServerTest, UnixSocketIsOpenToAllAndReplacesNothingAlive) {
  struct stat status{};
  ASSERT_EQ(stat(socket_.c_str(), &status), 0);
  EXPECT_EQ(status.st_mode & 0777, 0666);
  EXPECT_FALSE(server_->listen_unix(socket_, {}));
  ASSERT_OK(write_atomically(directory_.path() / "file", "data"));
  EXPECT_FALSE(server_->listen_unix(directory_.path() / "file", {}));
}

TEST_F(ServerTest, UnixSocketMayLieDeep) {
  socket_ = directory_.path() / std::string(200, 'd') / "socket";
  ASSERT_OK(make_directory(socket_.parent_path()));
  start();
  EXPECT_EQ(ask(Client(UnixServer{socket_}), "/deep"), "/deep");
}

}  // namespace
}  // namespace neap::net
