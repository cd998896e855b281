#pragma once

// Shared by the unit tests of HTTP clients.

#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <atomic>
#include <list>
#include <mutex>
#include <thread>

#include "base/process.h"
#include "base/testing.h"
#include "base/text.h"
#include "net/route.h"
#include "net/socket.h"
#include "net/tls.h"
#include "net/wire.h"

namespace neap::net {

// HTTP on a free loopback port, with a thread for each connection.
class LoopbackServer {
 public:
  // Called for one request at a time. With no response, the server hangs up.
  using Answer = std::function<std::optional<Response>(const Request&)>;
  enum class Tls { none, at_once, after_connect };  // the last plays a proxy and the server behind it

  explicit LoopbackServer(Answer answer, Tls tls = Tls::none, SSL_CTX* context = nullptr)
      : answer_(std::move(answer)), tls_(tls), context_(context) {}

  std::uint16_t port() const { return local_port(listener_).value(); }
  std::string url() const { return fmt::format("{}://127.0.0.1:{}", tls_ == Tls::at_once ? "https" : "http", port()); }

  std::vector<Request> requests() {
    const std::lock_guard lock(mutex_);
    return requests_;
  }

  int connections() const { return connections_; }

 private:
  void accept_all(const std::stop_token& stop) {
    const std::stop_callback wake(stop, [&] { shutdown(listener_.get(), SHUT_RDWR); });
    std::list<std::jthread> threads;
    while (!stop.stop_requested()) {
      auto accepted = wait_readable(listener_.get(), 1s) ? accept_from(listener_.get()) : std::nullopt;
      if (!accepted || !*accepted) continue;
      ++connections_;
      threads.emplace_back([this, stream = Stream(std::move((*accepted)->socket))](const std::stop_token& end) mutable {
        const std::stop_callback interrupt(end, [&] { shutdown(stream.fd(), SHUT_RDWR); });
        std::ignore = serve(stream);
        shutdown(stream.fd(), SHUT_RDWR);
      });
    }
  }

  Result<> serve(Stream& stream) {
    const Deadline deadline(5min);
    for (bool secure_now = tls_ == Tls::at_once;;) {
      if (secure_now) NEAP_TRY(stream.start_tls(context_));
      Parser<Request> parser(std::size_t{64} << 20);
      for (std::string bytes; parser.feed(bytes) != Parsed::complete;) {
        if (NEAP_TRY(drive(stream, [&] { return stream.read(bytes); }, deadline)) == Progress::ended) return {};
      }
      const Request request = parser.take();
      const auto response = respond(request);
      if (!response) return {};
      const std::string bytes = NEAP_TRY(to_wire(*response, {.head_only = request.method == "HEAD"}));
      for (std::string_view rest = bytes; !rest.empty();) {
        NEAP_TRY(drive(stream, [&] { return stream.write(rest); }, deadline));
      }
      secure_now = tls_ == Tls::after_connect && request.method == "CONNECT";
    }
  }

  std::optional<Response> respond(const Request& request) {
    const std::lock_guard lock(mutex_);
    requests_.push_back(request);
    return answer_(request);
  }

  Answer answer_;
  Tls tls_;
  SSL_CTX* context_;
  Fd listener_ = open_tcp_listener(Address("127.0.0.1"), 0).value();
  std::mutex mutex_;
  std::vector<Request> requests_;
  std::atomic<int> connections_ = 0;
  std::jthread acceptor_{[this](const std::stop_token& stop) { accept_all(stop); }};
};

// Gives the responses in turn, and the last one from then on.
inline LoopbackServer::Answer in_turn(std::vector<std::optional<Response>> responses) {
  return [responses = std::move(responses), next = std::size_t{0}](const Request&) mutable {
    return responses[std::min(next++, responses.size() - 1)];
  };
}

// A loopback port that refuses connections, and that nobody else can take meanwhile.
class ClosedPort {
 public:
  ClosedPort() {
    const sockaddr_in loopback{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    EXPECT_EQ(bind(socket_.get(), reinterpret_cast<const sockaddr*>(&loopback), sizeof loopback), 0);
  }
  std::string url() const { return fmt::format("http://127.0.0.1:{}", local_port(socket_).value()); }

 private:
  Fd socket_{socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)};
};

// Hides the developer's own proxies, authorities and AWS settings from a test, and brings them back afterwards.
class CleanEnvironment {
 public:
  CleanEnvironment() {
    for (char** entry = environ; *entry; ++entry) saved_.emplace_back(*entry);
    for (const std::string& entry : saved_) {
      const std::string name = entry.substr(0, entry.find('='));
      if (name.starts_with("AWS_") || name.starts_with("SSL_") || lower_case(name).ends_with("_proxy")) unset(name);
    }
    set("HOME", home_.path());
    set("AWS_EC2_METADATA_DISABLED", "true");
  }
  CleanEnvironment(const CleanEnvironment&) = delete;
  CleanEnvironment& operator=(const CleanEnvironment&) = delete;
  ~CleanEnvironment() {
    clearenv();
    for (const std::string& entry : saved_) set(entry.substr(0, entry.find('=')), entry.substr(entry.find('=') + 1));
  }

  void set(const std::string& name, const std::string& value) { setenv(name.c_str(), value.c_str(), 1); }
  void unset(const std::string& name) { unsetenv(name.c_str()); }

  // Below the home directory.
  Path write(const Path& name, std::string_view content, mode_t mode = 0600) {
    Path path = home_.path() / name;
    EXPECT_TRUE(make_directory(path.parent_path()) && write_atomically(path, content, {.mode = mode}));
    return path;
  }

 private:
  ScratchDirectory home_;
  std::vector<std::string> saved_;
};

// The error's code, or "ok".
template <class T>
std::string code_of(const Result<T>& result) {
  return result ? "ok" : result.error().code;
}

}  // namespace neap::net
