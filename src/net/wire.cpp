#include "net/wire.h"

#include <algorithm>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>

#include "base/text.h"

namespace neap::net {
namespace {

namespace http = boost::beast::http;

constexpr std::size_t head_limit = std::size_t{32} << 10;

bool is_visible(char c) { return static_cast<unsigned char>(c) > ' ' && c != '\x7f'; }
bool is_word(std::string_view text) { return !text.empty() && std::ranges::all_of(text, is_visible); }
bool is_line(std::string_view text) {
  return std::ranges::all_of(text, [](char c) { return is_visible(c) || c == ' ' || c == '\t'; });
}

Failure unsendable(std::string_view part) {
  return fail("bad_message", fmt::format("cannot send an HTTP message with an invalid {}", part),
              "report this message as a bug");
}

Result<> append_headers(std::string& bytes, const Headers& headers) {
  for (const auto& [name, value] : headers) {
    if (!is_word(name) || name.contains(':') || !is_line(value)) return unsendable("header");
    if (equal_ignoring_case(name, "content-length") || equal_ignoring_case(name, "transfer-encoding")) continue;
    bytes += fmt::format("{}: {}\r\n", name, value);
  }
  return {};
}

std::string_view view_of(boost::beast::string_view text) { return {text.data(), text.size()}; }

Parsed classify(boost::beast::error_code error) {
  if (error == http::error::header_limit) return Parsed::head_too_large;
  return error == http::error::body_limit ? Parsed::body_too_large : Parsed::malformed;
}

}  // namespace

Result<std::string> to_wire(const Request& request, std::string_view host) {
  if (!is_word(request.method) || !is_word(request.target)) return unsendable("method or target");
  std::string bytes = fmt::format("{} {} HTTP/1.1\r\n", request.method, request.target);
  if (!request.headers.contains("host")) NEAP_TRY(append_headers(bytes, {{"host", std::string(host)}}));
  NEAP_TRY(append_headers(bytes, request.headers));
  if (!request.body.empty() || (request.method != "GET" && request.method != "HEAD" && request.method != "CONNECT")) {
    bytes += fmt::format("content-length: {}\r\n", request.body.size());
  }
  bytes.append("\r\n").append(request.body);
  return bytes;
}

Result<std::string> to_wire(const Response& response, Framing framing) {
  if (response.status < 200 || response.status > 599) return unsendable("status");
  const auto reason = view_of(http::obsolete_reason(http::int_to_status(response.status)));
  std::string bytes = fmt::format("HTTP/1.1 {} {}\r\n", response.status, reason);
  NEAP_TRY(append_headers(bytes, response.headers));
  const bool has_body = response.status != 204 && response.status != 304;
  const std::size_t length = response.body.size() + (response.shared_body ? response.shared_body->size() : 0);
  if (has_body) bytes += fmt::format("content-length: {}\r\n", length);
  if (!framing.keep_alive) bytes += "connection: close\r\n";
  bytes += "\r\n";
  if (has_body && !framing.head_only) bytes += response.body;
  return bytes;
}

template <class Message>
struct Parser<Message>::State {
  http::parser<std::is_same_v<Message, Request>, http::string_body> beast;
};

template <class Message>
Parser<Message>::Parser(std::size_t body_limit) : state_(std::make_unique<State>()) {
  state_->beast.header_limit(head_limit);
  state_->beast.body_limit(body_limit);
}

template <class Message>
Parser<Message>::~Parser() = default;

template <class Message>
void Parser<Message>::expect_no_body() {
  state_->beast.skip(true);
}

template <class Message>
Parsed Parser<Message>::feed(std::string& bytes) {
  std::string_view rest = bytes;
  while (!rest.empty() && !state_->beast.is_done()) {
    // Beast sets no limit on a chunk's header or on trailers, so it sees no more than a head's worth at a time.
    const std::string_view window = rest.substr(0, head_limit);
    boost::beast::error_code error;
    const std::size_t used = state_->beast.put(boost::asio::const_buffer(window.data(), window.size()), error);
    if (error && error != http::error::need_more) return classify(error);
    if (used == 0 && window.size() == head_limit) return Parsed::head_too_large;
    if (used == 0) break;
    rest.remove_prefix(used);
  }
  bytes.erase(0, bytes.size() - rest.size());
  return state_->beast.is_done() ? Parsed::complete : Parsed::incomplete;
}

template <class Message>
Parsed Parser<Message>::finish() {
  if (!state_->beast.is_header_done()) return Parsed::incomplete;
  boost::beast::error_code error;
  state_->beast.put_eof(error);
  return error ? Parsed::incomplete : Parsed::complete;
}

template <class Message>
bool Parser<Message>::keep_alive() const {
  return state_->beast.keep_alive() && state_->beast.get().version() >= 11;
}

template <class Message>
Message Parser<Message>::take() {
  auto& parsed = state_->beast.get();
  Message message{.body = std::move(parsed.body())};
  if constexpr (std::is_same_v<Message, Request>) {
    message.method = view_of(parsed.method_string());
    message.target = view_of(parsed.target());
  } else {
    message.status = static_cast<int>(parsed.result_int());
  }
  for (const auto& field : parsed) {
    const auto [entry, first] = message.headers.try_emplace(lower_case(view_of(field.name_string())));
    entry->second.append(first ? "" : ", ").append(view_of(field.value()));
  }
  return message;
}

template class Parser<Request>;
template class Parser<Response>;

}  // namespace neap::net
