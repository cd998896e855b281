#pragma once

// HTTP/1.1 messages to bytes and back. No I/O.

#include <cstddef>
#include <memory>
#include <string>

#include "base/error.h"
#include "net/http.h"

namespace neap::net {

// These set the length themselves, and refuse text that would break the framing, with the code "bad_message".
Result<std::string> to_wire(const Request& request, std::string_view host);

struct Framing {
  bool keep_alive = true;
  bool head_only = false;
};
Result<std::string> to_wire(const Response& response, Framing framing);

enum class Parsed { incomplete, complete, malformed, head_too_large, body_too_large };

// Reads one Request or Response. Repeated headers are joined with commas.
template <class Message>
class Parser {
 public:
  explicit Parser(std::size_t body_limit);
  Parser(const Parser&) = delete;
  Parser& operator=(const Parser&) = delete;
  ~Parser();

  // For the answer to HEAD, which states a length and then sends nothing.
  void expect_no_body();
  // Removes from the front of `bytes` what it used.
  Parsed feed(std::string& bytes);
  // The peer has closed, which is how a response without a length ends.
  Parsed finish();

  // Once it is complete.
  bool keep_alive() const;
  Message take();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace neap::net
