#pragma once

// Requests from fakecloud, on the packet socket that is standard input. channel.py is the other end.
// A request is words that each end with a zero byte. A reply is "+" and a text, or "-" and a cause.

#include <functional>
#include <span>

#include "base/files.h"

namespace neap::fakecloud {

using Words = std::span<const std::string>;

struct Reply {
  std::string text;
  std::vector<Fd> descriptors;
};

void send_reply(const Result<Reply>& reply);
// Returns when fakecloud has gone.
int serve(const std::function<Result<Reply>(Words)>& answer);
bool is_request(Words words, std::string_view verb, std::size_t arguments);
Failure unknown_request();

}  // namespace neap::fakecloud
