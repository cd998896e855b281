#pragma once

// The client's side of a WebSocket that carries a byte stream, as a tunnel needs it.

#include <functional>
#include <optional>

#include "net/http.h"
#include "net/url.h"

namespace neap::net {

enum class Opcode : std::uint8_t { continuation = 0, text = 1, binary = 2, close = 8, ping = 9, pong = 10 };

struct Frame {
  Opcode opcode = Opcode::binary;
  std::string payload;
  bool operator==(const Frame&) const = default;
};

// Masked, as a client's must be.
std::string to_wire(const Frame& frame);
// Removes the first frame from `bytes`, if it is whole.
std::optional<Frame> take_frame(std::string& bytes);

struct Conversation {
  int input = -1;
  // Each gives the message to send in turn, if any.
  std::function<std::string(std::string_view bytes)> on_input;
  std::function<Result<std::string>(std::string_view bytes)> on_received;  // pieces of messages, in order
  std::function<bool()> wants_input;
  std::size_t largest_input = 0;
};

// Talks until either side ends. A close with another code than "normal" is the error "closed", with its reason.
Result<> converse(const Url& url, Headers headers, const Conversation& conversation);

// Numbers as the wire has them, with the most significant byte first.
std::string big_endian(std::uint64_t number, std::size_t bytes);
std::uint64_t from_big_endian(std::string_view bytes);

}  // namespace neap::net
