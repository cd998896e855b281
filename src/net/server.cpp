#include "net/server.h"

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/basic_stream_descriptor.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <csignal>
#include <set>
#include <thread>

#include "net/session.h"
#include "net/socket.h"
#include "net/tls.h"

namespace neap::net {
namespace {

namespace asio = boost::asio;
using Executor = asio::io_context::executor_type;
using Clock = std::chrono::steady_clock;
using Timer = asio::basic_waitable_timer<Clock, asio::wait_traits<Clock>, Executor>;
using Descriptor = asio::posix::basic_stream_descriptor<Executor>;
using boost::system::error_code;

// After so many steps or accepts, the others get a turn.
constexpr int turn_length = 32;
constexpr Duration pause_after_failed_accept = 100ms;

// Lets Asio wait on a socket that something else owns, and that must outlive this.
class Watch {
 public:
  explicit Watch(const Executor& executor) : descriptor_(executor) {}
  Watch(const Watch&) = delete;
  Watch& operator=(const Watch&) = delete;
  ~Watch() { descriptor_.release(); }

  Result<> attach(int socket) {
    error_code error;
    descriptor_.assign(socket, error);  // NOLINT(bugprone-unused-return-value): it is `error` again
    if (error) return system_failure("watch a socket", error.value());
    return {};
  }

  // Replaces any earlier wait.
  void await(Descriptor::wait_type readiness, std::function<void()> then) {
    descriptor_.cancel();
    descriptor_.async_wait(readiness, [then = std::move(then)](error_code error) {
      if (error != asio::error::operation_aborted) then();
    });
  }

 private:
  Descriptor descriptor_;
};

void after(Timer& timer, Duration pause, std::function<void()> then) {
  timer.expires_after(pause);
  timer.async_wait([then = std::move(then)](error_code error) {
    if (!error) then();
  });
}

// Gives a session its steps. Only the set keeps it alive, so it ends by leaving the set.
class Connection : public std::enable_shared_from_this<Connection> {
 public:
  using Set = std::set<std::shared_ptr<Connection>>;

  Connection(const Executor& executor, Set& all) : executor_(executor), all_(all), watch_(executor), timer_(executor) {}

  void start(Stream stream, Peer peer, const Handler& handler, Patience patience) {
    if (!watch_.attach(stream.fd())) return;
    crowd_ = patience.crowd;
    session_.emplace(std::move(stream), std::move(peer), handler, patience,
                     [executor = executor_, resume = resumer()] { asio::post(executor, resume); });
    all_.insert(shared_from_this());
    take_turn();
  }

 private:
  std::function<void()> resumer() {
    return [weak = weak_from_this()] {
      if (const auto self = weak.lock()) self->take_turn();
    };
  }

  void take_turn() {
    session_->set_crowded(all_.size() > crowd_);
    Progress progress = Progress::made;
    for (int steps = 0; steps < turn_length && progress == Progress::made; ++steps) progress = session_->step();
    switch (progress) {
      case Progress::made: after(timer_, 0ms, resumer()); return;
      case Progress::ended: all_.erase(shared_from_this()); return;
      case Progress::needs_readable: watch_.await(Descriptor::wait_read, resumer()); break;
      case Progress::needs_writable: watch_.await(Descriptor::wait_write, resumer()); break;
    }
    if (const auto& deadline = session_->deadline()) after(timer_, deadline->left(), resumer());
  }

  Executor executor_;
  Set& all_;
  std::size_t crowd_ = 0;
  std::optional<Session> session_;
  Watch watch_;
  Timer timer_;
};

struct Service {
  Fd socket;
  Owned<SSL_CTX> tls;  // none for plain HTTP
  Handler handler;
};

class Listener {
 public:
  Listener(const Executor& executor, Service service, Patience patience)
      : executor_(executor), service_(std::move(service)), patience_(patience), watch_(executor), timer_(executor) {}

  Result<> attach() { return watch_.attach(service_.socket.get()); }

  void take_turn() {
    for (int accepts = 0; accepts < turn_length; ++accepts) {
      auto accepted = accept_from(service_.socket.get());
      // Out of descriptors, the socket stays readable, so waiting on it would spin.
      if (!accepted) return after(timer_, pause_after_failed_accept, [this] { take_turn(); });
      if (!*accepted) break;
      serve(std::move(**accepted));
    }
    watch_.await(Descriptor::wait_read, [this] { take_turn(); });
  }

 private:
  void serve(Accepted accepted) {
    Stream stream(std::move(accepted.socket));
    if (service_.tls && !stream.start_tls(service_.tls.get())) return;
    std::make_shared<Connection>(executor_, connections_)
        ->start(std::move(stream), {.address = accepted.address, .port = accepted.port}, service_.handler, patience_);
  }

  Executor executor_;
  Service service_;
  Patience patience_;
  Watch watch_;
  Timer timer_;
  Connection::Set connections_;
};

// Signals are for the program's own threads, which may be waiting for them.
std::thread thread_without_signals(std::function<void()> work) {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  for (const int fault : {SIGBUS, SIGFPE, SIGILL, SIGSEGV}) sigdelset(&all, fault);
  pthread_sigmask(SIG_BLOCK, &all, &before);
  std::thread thread(std::move(work));
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return thread;
}

}  // namespace

class Server::Loop {
 public:
  explicit Loop(Patience patience) : patience_(patience), thread_(thread_without_signals([this] { io_.run(); })) {}
  Loop(const Loop&) = delete;
  Loop& operator=(const Loop&) = delete;
  // NOLINTNEXTLINE(bugprone-exception-escape): only without memory, and then the thread cannot be stopped
  ~Loop() {
    on_thread([this] { io_.stop(); });  // in turn, so that answers already given still go out
    thread_.join();
  }

  Result<> add(Service service) {
    const auto listener = std::make_shared<Listener>(io_.get_executor(), std::move(service), patience_);
    NEAP_TRY(listener->attach());
    on_thread([this, listener] { listeners_.emplace_back(listener)->take_turn(); });
    return {};
  }

 private:
  void on_thread(const std::function<void()>& work) { asio::post(io_.get_executor(), work); }

  Patience patience_;
  asio::io_context io_;
  asio::executor_work_guard<Executor> keep_running_{io_.get_executor()};
  // They go before `io_` and abandon every Reply, so none can post to it afterwards.
  std::vector<std::shared_ptr<Listener>> listeners_;
  std::thread thread_;
};

Server::Server(Patience patience) : loop_(std::make_unique<Loop>(patience)) {}
Server::~Server() = default;

Result<std::uint16_t> Server::listen_tls(const Address& address, std::uint16_t port, const Identity& authority,
                                         Handler handler) {
  auto tls = NEAP_TRY(server_context(authority));
  Fd socket = NEAP_TRY(open_tcp_listener(address, port));
  const std::uint16_t bound = NEAP_TRY(local_port(socket));
  NEAP_TRY(loop_->add({.socket = std::move(socket), .tls = std::move(tls), .handler = std::move(handler)}));
  return bound;
}

Result<std::uint16_t> Server::listen_plain(const Address& address, std::uint16_t port, Handler handler) {
  Fd socket = NEAP_TRY(open_tcp_listener(address, port));
  const std::uint16_t bound = NEAP_TRY(local_port(socket));
  NEAP_TRY(loop_->add({.socket = std::move(socket), .handler = std::move(handler)}));
  return bound;
}

Result<> Server::listen_unix(const Path& socket, Handler handler) {
  Fd listener = NEAP_TRY(open_unix_listener(socket));
  return loop_->add({.socket = std::move(listener), .handler = std::move(handler)});
}

}  // namespace neap::net
