// Beast's WebSocket needs an Asio stream, which would be a second way through proxies and TLS.

#include "net/websocket.h"

#include <poll.h>
#include <unistd.h>

#include <array>

#include "base/digest.h"
#include "net/encoding.h"
#include "net/proxy.h"
#include "net/route.h"
#include "net/web_route.h"
#include "net/wire.h"

namespace neap::net {
namespace {

constexpr std::uint64_t normal_closure = 1000;
constexpr std::size_t largest_head = std::size_t{64} << 10;

Failure hung_up(const Url& url) { return fail("unreachable", fmt::format("{} hung up", url.origin()), "try again"); }

// Gives what has arrived after the reply's head.
Result<std::string> upgrade(Stream& stream, const Url& url, Headers headers, Deadline deadline) {
  headers.insert({{"connection", "Upgrade"},
                  {"upgrade", "websocket"},
                  {"sec-websocket-version", "13"},
                  {"sec-websocket-key", base64_encode(random_hex(16))}});
  const std::string request =
      NEAP_TRY(to_wire(Request{.method = "GET", .target = url.target, .headers = std::move(headers)}, url.authority()));
  for (std::string_view unsent = request; !unsent.empty();) {
    if (NEAP_TRY(drive(stream, [&] { return stream.write(unsent); }, deadline)) == Progress::ended) return hung_up(url);
  }
  std::string reply;
  while (!reply.contains("\r\n\r\n") && reply.size() < largest_head) {
    if (NEAP_TRY(drive(stream, [&] { return stream.read(reply); }, deadline)) == Progress::ended) return hung_up(url);
  }
  if (reply.starts_with("HTTP/1.1 101") && reply.contains("\r\n\r\n")) return reply.substr(reply.find("\r\n\r\n") + 4);
  return fail("closed", fmt::format("{} answered {}", url.origin(), reply.substr(0, reply.find('\r'))));
}

class Talk {
 public:
  Talk(Stream& stream, const Conversation& conversation, std::string received)
      : stream_(stream), conversation_(conversation), received_(std::move(received)) {}

  Result<> run() {
    while (true) {
      const Progress reading = NEAP_TRY(stream_.read(received_));
      if (NEAP_TRY(take_frames())) return {};
      if (reading == Progress::ended) return {};
      std::string_view rest = unsent_;
      const Progress writing = rest.empty() ? Progress::needs_readable : NEAP_TRY(stream_.write(rest));
      unsent_.erase(0, unsent_.size() - rest.size());
      if (writing == Progress::ended || (input_has_ended_ && unsent_.empty())) return {};
      const bool is_blocked = reading == Progress::needs_writable || writing == Progress::needs_writable;
      // Input waits while the peer is behind.
      const bool listens = unsent_.empty() && conversation_.wants_input();
      std::array<pollfd, 2> watched{
          {{.fd = stream_.fd(), .events = static_cast<short>(is_blocked ? POLLIN | POLLOUT : POLLIN)},
           {.fd = listens ? conversation_.input : -1, .events = POLLIN}}};
      poll(watched.data(), watched.size(), reading == Progress::made || writing == Progress::made ? 0 : -1);
      if (watched[1].revents != 0) take_input();
    }
  }

 private:
  void send(std::string message) {
    if (!message.empty()) unsent_ += to_wire(Frame{.payload = std::move(message)});
  }

  void take_input() {
    std::string bytes(conversation_.largest_input, '\0');
    const ssize_t got = TEMP_FAILURE_RETRY(read(conversation_.input, bytes.data(), bytes.size()));
    input_has_ended_ = got <= 0;
    if (input_has_ended_) {
      unsent_ += to_wire(Frame{Opcode::close, big_endian(normal_closure, 2)});
    } else {
      send(conversation_.on_input(std::string_view(bytes).substr(0, got)));
    }
  }

  // True once the peer has closed.
  Result<bool> take_frames() {
    while (const auto frame = take_frame(received_)) {
      const std::string& payload = frame->payload;
      if (frame->opcode == Opcode::close) {
        const std::uint64_t code = payload.size() < 2 ? normal_closure : from_big_endian(payload.substr(0, 2));
        if (code == normal_closure) return true;
        return fail("closed", fmt::format("{} {}", code, payload.substr(2)));
      }
      if (frame->opcode == Opcode::ping) {
        unsent_ += to_wire(Frame{Opcode::pong, payload});
      } else if (frame->opcode != Opcode::pong) {
        send(NEAP_TRY(conversation_.on_received(payload)));
      }
    }
    return false;
  }

  Stream& stream_;
  const Conversation& conversation_;
  std::string received_;
  std::string unsent_;
  bool input_has_ended_ = false;
};

}  // namespace

std::string big_endian(std::uint64_t number, std::size_t bytes) {
  std::string text(bytes, '\0');
  for (; bytes > 0; number >>= 8U) text[--bytes] = static_cast<char>(number);
  return text;
}

std::uint64_t from_big_endian(std::string_view bytes) {
  std::uint64_t number = 0;
  for (const unsigned char byte : bytes) number = number << 8U | byte;
  return number;
}

std::string to_wire(const Frame& frame) {
  constexpr unsigned flag = 0x80;  // "last" on the first byte, "masked" on the second
  const std::size_t size = frame.payload.size();
  std::string bytes = big_endian(flag | std::to_underlying(frame.opcode), 1);
  bytes += size < 126       ? big_endian(flag | size, 1)
           : size <= 0xffff ? big_endian(flag | 126U, 1) + big_endian(size, 2)
                            : big_endian(flag | 127U, 1) + big_endian(size, 8);
  const std::string mask = big_endian(std::stoull(random_hex(8), nullptr, 16), 4);
  bytes += mask;
  for (std::size_t i = 0; i < size; ++i) bytes += static_cast<char>(frame.payload[i] ^ mask[i % 4]);
  return bytes;
}

std::optional<Frame> take_frame(std::string& bytes) {
  if (bytes.size() < 2) return std::nullopt;
  const std::uint64_t second = from_big_endian(bytes.substr(1, 1));
  const std::size_t short_size = second & 0x7fU;
  const std::size_t size_bytes = short_size == 126 ? 2 : short_size == 127 ? 8 : 0;
  const std::size_t mask_bytes = second > 0x7fU ? 4 : 0;
  const std::size_t start = 2 + size_bytes + mask_bytes;
  if (bytes.size() < start) return std::nullopt;
  const std::uint64_t size = size_bytes == 0 ? short_size : from_big_endian(bytes.substr(2, size_bytes));
  if (bytes.size() - start < size) return std::nullopt;
  Frame frame{static_cast<Opcode>(bytes[0] & 0x0f), bytes.substr(start, size)};
  for (std::size_t i = 0; mask_bytes > 0 && i < size; ++i)
    frame.payload[i] = static_cast<char>(frame.payload[i] ^ bytes[start - 4 + i % 4]);
  bytes.erase(0, start + size);
  return frame;
}

Result<> converse(const Url& url, Headers headers, const Conversation& conversation) {
  const Deadline deadline(30s);
  const auto proxy = url.secure ? NEAP_TRY(proxy_for(url, proxies_from_environment())) : std::nullopt;
  Stream stream = NEAP_TRY(open_stream(url, proxy, {}, deadline));
  return Talk(stream, conversation, NEAP_TRY(upgrade(stream, url, std::move(headers), deadline))).run();
}

}  // namespace neap::net
