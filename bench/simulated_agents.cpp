// The provider and the agents around a real controller, for bench/agents.py, which tells the method.
//   simulated-agents COUNT
// Each event is a line of output: "listening", "registered NODE", "booted", "changed". The end of the input ends it,
// with a line of totals.

#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <deque>
#include <list>
#include <mutex>
#include <thread>

#include "base/text.h"
#include "net/exchange.h"
#include "net/route.h"
#include "net/tls.h"
#include "net/wire.h"
#include "protocol/layout.h"
#include "provider/local/host_socket.h"
#include "provider/local/paths.h"

namespace neap {
namespace {

namespace local = provider::local;

constexpr int at_once = 64;
constexpr std::uint16_t privileged_port = 700;
constexpr auto boot_steps =
    std::to_array<std::string_view>({"image", "name", "conventions", "storage", "user", "logins", "munge",
                                     "slurm-config", "hardware", "sshd", "slurmd"});

std::atomic<std::int64_t> requests, failures, handshakes, lost_watches, bytes_received;

void say(std::string_view line) { std::ignore = write_all(STDOUT_FILENO, fmt::format("{}\n", line), "an event"); }

// Like net::Client, but from an address of the caller's choice, as every agent has its own.
class Connection {
 public:
  Connection(SSL_CTX* tls, Address own, std::uint16_t port = 0) : tls_(tls), own_(std::move(own)), port_(port) {}

  // Until it is answered with success.
  std::string ask(std::string_view route, std::string body, Duration timeout) {
    const std::string request = net::to_wire({.target = std::string(route), .body = std::move(body)}, "head").value();
    Result<net::Response> response;
    const auto is_answered = [&] {
      const bool was_open = stream_.has_value();
      bool was_closed = false;
      response = send(request, Deadline(timeout), was_closed);
      ++requests;
      if (!response && route == route::watch) ++lost_watches;
      if (response ? response->status == 200 || response->status == 503 : was_open && was_closed)
        return response && response->status == 200;
      if (++failures < 10)
        fmt::print(stderr, "{} {}: {}\n", own_, route, response ? response->body : response.error().cause);
      return false;
    };
    wait_until(is_answered, Deadline(24h), 200ms);
    bytes_received += std::ssize(response->body);
    return std::move(response->body);
  }

  bool is_closed() const { return !stream_ || wait_readable(stream_->fd(), 0s); }

 private:
  Result<> open(Deadline deadline) {
    const sockaddr_in from{
        .sin_family = AF_INET, .sin_port = htons(port_), .sin_addr = {inet_addr(own_.text().c_str())}};
    const sockaddr_in to{
        .sin_family = AF_INET, .sin_port = htons(layout::controller_port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    net::Stream stream{Fd(socket(AF_INET, SOCK_STREAM, 0))};
    const int yes = 1;
    setsockopt(stream.fd(), SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
    setsockopt(stream.fd(), IPPROTO_TCP, TCP_NODELAY, &yes, sizeof yes);
    NEAP_TRY(checked(bind(stream.fd(), reinterpret_cast<const sockaddr*>(&from), sizeof from), "bind"));
    NEAP_TRY(checked(connect(stream.fd(), reinterpret_cast<const sockaddr*>(&to), sizeof to), "connect"));
    NEAP_TRY(stream.start_tls(tls_));
    NEAP_TRY(net::shake_hands(stream, deadline));
    ++handshakes;
    stream_ = std::move(stream);
    return {};
  }

  Result<net::Response> send(std::string_view request, Deadline deadline, bool& was_closed) {
    if (!stream_) NEAP_TRY(open(deadline));
    net::Exchange exchange(*stream_, deadline);
    auto response = exchange.run(request, false);
    was_closed = !response && exchange.found_closed(response.error());
    if (!response || !exchange.reusable()) stream_.reset();
    return response;
  }

  SSL_CTX* tls_;
  Address own_;
  std::uint16_t port_;
  std::optional<net::Stream> stream_;
};

struct Agent {
  provider::Instance instance;
  net::Owned<SSL_CTX> tls;
  std::atomic<std::int64_t> names = 0;  // in its table
  std::mutex mutex;
  std::condition_variable assigned;
  const Assignment* assignment = nullptr;
  std::string program;
  AgentState state;
};

// It lives as long as the process, and so do its threads.
class Crowd {
 public:
  explicit Crowd(std::int64_t count) : count_(count) {}

  Result<> run() {
    const Fd listener = NEAP_TRY(local::listen_at(local::inside::host_socket));
    say("listening");
    if (!wait_until([] { return path_exists(layout::controller_fingerprint); }, Deadline(1min)))
      return fail("timeout", "the controller has not started");
    pin_ = net::Fingerprint(NEAP_TRY(read_file(layout::controller_fingerprint)));
    anonymous_ = NEAP_TRY(net::pinned_context(pin_, std::nullopt));
    for (int i = 0; i < at_once; ++i) std::thread([this] { work(); }).detach();
    launch(head_group);
    while (!wait_readable(STDIN_FILENO, 0s)) {
      if (wait_readable(listener.get(), 200ms))
        NEAP_TRY(local::answer_one(listener, [&](const local::HostRequest& request) { return answer(request); }));
      const std::scoped_lock lock(mutex_);
      left_open_.remove_if([](const Connection& each) { return each.is_closed(); });
    }
    const auto whole_tables =
        std::ranges::count_if(agents_, [&](const Agent& each) { return each.names == count_ + 1; });
    say(fmt::format("instances {} whole_tables {} requests {} failures {} lost_watches {} handshakes {} bytes {}",
                    agents_.size(), whole_tables, requests.load(), failures.load(), lost_watches.load(),
                    handshakes.load(), bytes_received.load()));
    return {};
  }

 private:
  local::HostAnswer answer(const local::HostRequest& request) {
    local::HostAnswer answer;
    if (request.verb == local::HostVerb::list) {
      for (const Agent& agent : agents_) answer.reply.instances.push_back({.instance = agent.instance});
    } else if (request.verb == local::HostVerb::launch) {
      for (int i = 0; i < request.launch.count; ++i)
        answer.reply.outcome.launched.push_back(launch(request.launch.group));
    } else {
      ++failures;
      answer.reply.error = {"unexpected", "the controller has given an instance up"};
    }
    return answer;
  }

  InstanceId launch(const GroupName& group) {
    const std::size_t number = agents_.size();
    Agent& agent = agents_.emplace_back();
    agent.instance = {.id = InstanceId(fmt::format("i-{:017}", number)),
                      .group = group,
                      .address = Address(fmt::format("127.0.{}.{}", number / 250, number % 250 + 1)),
                      .launched = now()};
    queue([this, &agent] { boot(agent); });
    return agent.instance.id;
  }

  void queue(std::function<void()> task) {
    const std::scoped_lock lock(mutex_);
    tasks_.push_back(std::move(task));
    has_tasks_.notify_one();
  }

  [[noreturn]] void work() {
    while (true) {
      std::unique_lock lock(mutex_);
      has_tasks_.wait(lock, [&] { return !tasks_.empty(); });
      const auto task = std::move(tasks_.front());
      tasks_.pop_front();
      lock.unlock();
      task();
    }
  }

  void boot(Agent& agent) {
    const net::PrivateKey key = net::make_private_key().value();
    const Enrolment enrolment{.instance = agent.instance.id, .public_key = net::public_key_of(key).value().text()};
    const std::string answer =
        Connection(anonymous_.get(), agent.instance.address, privileged_port).ask(route::enrol, encode(enrolment), 15s);
    const Admission admission = decode<Admission>(answer).value();
    agent.tls = net::pinned_context(pin_, net::Identity{key, net::Certificate(admission.certificate)}).value();
    std::thread([this, &agent] { watch(agent); }).detach();
    {
      std::unique_lock lock(agent.mutex);
      agent.assigned.wait(lock, [&] { return agent.assignment != nullptr; });
    }
    report(agent, boot_steps);
    if (admission.node == head_node) return;
    say("registered " + admission.node.text());
    if (++booted_ == count_) say("booted");
  }

  // Each of `steps`, and then that it is ready. An agent closes that connection only if it is told to.
  void report(Agent& agent, std::span<const std::string_view> steps) {
    Connection connection(agent.tls.get(), agent.instance.address);
    for (std::size_t i = 0; i <= steps.size(); ++i) {
      std::unique_lock lock(agent.mutex);
      agent.state = {.sequence = agent.state.sequence + 1, .slurm = "22.05"};
      if (i < steps.size()) {
        agent.state.step = steps[i];
      } else {
        agent.state.phase = Phase::ready;
        agent.state.config = agent.assignment->digest;
        agent.state.layout = agent.assignment->layout;
        agent.state.program = agent.program;
      }
      const Report words{.state = agent.state,
                         .log = fmt::format("{} step {}\n", format_time(now()), agent.state.step)};
      lock.unlock();
      connection.ask(route::report, encode(words), 10s);
    }
    const std::scoped_lock lock(mutex_);
    left_open_.push_back(std::move(connection));
  }

  // Real agents each have a processor of their own to do this.
  const Update& decode_once(std::string text) {
    const std::scoped_lock lock(decoding_);
    if (const auto known = updates_.find(text); known != updates_.end()) return known->second;
    Update update = decode<Update>(text).value();
    return updates_.emplace(std::move(text), std::move(update)).first->second;
  }

  [[noreturn]] void watch(Agent& agent) {
    Connection connection(agent.tls.get(), agent.instance.address);
    for (Watch next{.orders = "none"};;) {
      const Update& update = decode_once(connection.ask(route::watch, encode(next), watch_period + 15s));
      // No address is withdrawn or changed here.
      agent.names = (update.hosts.complete ? 0 : agent.names.load()) + std::ssize(update.hosts.addresses);
      const std::scoped_lock lock(agent.mutex);
      next.state = agent.state;
      next.hosts = update.hosts.reaches;
      if (update.orders) {
        next.orders = update.orders->stamp;
        agent.program = update.orders->program;
      }
      if (!update.assignment) continue;
      next.config_digest = update.assignment->digest;
      if (std::exchange(agent.assignment, &*update.assignment) != nullptr) queue([this, &agent] { confirm(agent); });
      agent.assigned.notify_one();
    }
  }

  void confirm(Agent& agent) {
    report(agent, {});
    if (++changed_ == count_ + 1) say("changed");
  }

  const std::int64_t count_;
  net::Fingerprint pin_;
  net::Owned<SSL_CTX> anonymous_;
  std::deque<Agent> agents_;  // the head is first
  std::atomic<std::int64_t> booted_ = 0;
  std::atomic<std::int64_t> changed_ = 0;

  std::mutex mutex_;
  std::condition_variable has_tasks_;
  std::deque<std::function<void()>> tasks_;
  std::list<Connection> left_open_;

  std::mutex decoding_;
  std::map<std::string, Update> updates_;
};

}  // namespace
}  // namespace neap

int main(int argc, char** argv) {
  const auto count = argc == 2 ? neap::parse_integer(argv[1]) : std::nullopt;
  neap::net::start_openssl();
  neap::raise_file_limit(1 << 18);
  neap::Crowd crowd(count.value_or(0));
  const auto ran = count ? crowd.run() : neap::fail("usage", "usage: simulated-agents COUNT");
  if (!ran) fmt::print(stderr, "simulated-agents: {}\n", ran.error().cause);
  _exit(ran ? 0 : 1);
}
