#include "net/session.h"

namespace neap::net {
namespace {

constexpr std::size_t request_limit = std::size_t{4} << 20;
constexpr Duration closing_time = 5s;

Response plain_text(int status, std::string_view text) {
  return {.status = status, .headers = {{"content-type", "text/plain"}}, .body = fmt::format("{}\n", text)};
}

}  // namespace

Session::Session(Stream stream, Peer peer, const Handler& handler, Patience patience, std::function<void()> wake)
    : stream_(std::move(stream)),
      peer_(std::move(peer)),
      handler_(handler),
      patience_(patience),
      wake_(std::move(wake)),
      deadline_(patience.handshake) {}

Session::~Session() {
  if (mailbox_) mailbox_->abandon();
}

Progress Session::step() {
  if (deadline_ && deadline_->passed()) {
    // A request may have been waiting for a busy server.
    if (phase_ == Phase::idle && unparsed_.empty()) read();
    if (phase_ != Phase::idle || unparsed_.empty()) return Progress::ended;
  }
  switch (phase_) {
    case Phase::handshaking: return shake_hands();
    case Phase::idle: return await_request();
    case Phase::receiving: return receive();
    case Phase::awaiting_reply: return await_reply();
    case Phase::sending: return send();
    case Phase::closing: unparsed_.clear(); return read();
  }
  std::unreachable();
}

void Session::enter(Phase phase, std::optional<Duration> time_allowed) {
  phase_ = phase;
  deadline_.reset();
  if (time_allowed) deadline_.emplace(*time_allowed);
}

Progress Session::shake_hands() {
  const auto progress = stream_.handshake();
  if (!progress) return start_closing();
  if (*progress == Progress::made) {
    peer_.certified_name = stream_.peer_name();
    if (crowded_) stream_.forget_peer();
    enter(Phase::receiving, patience_.request);
  }
  return *progress;
}

Progress Session::await_request() {
  if (unparsed_.empty()) return read();
  enter(Phase::receiving, patience_.request);
  return Progress::made;
}

Progress Session::receive() {
  if (!parser_) parser_.emplace(request_limit);
  switch (parser_->feed(unparsed_)) {
    case Parsed::incomplete: return read();
    case Parsed::complete: return dispatch();
    case Parsed::malformed: return refuse(400, "the request is not HTTP/1.1");
    case Parsed::head_too_large: return refuse(431, "the request's headers are too large");
    case Parsed::body_too_large: return refuse(413, fmt::format("the request exceeds {} MiB", request_limit >> 20));
  }
  std::unreachable();
}

Progress Session::dispatch() {
  framing_.keep_alive = parser_->keep_alive();
  const Request request = parser_->take();
  framing_.head_only = request.method == "HEAD";
  parser_.reset();
  unparsed_.shrink_to_fit();

  enter(Phase::awaiting_reply, std::nullopt);
  mailbox_ = std::make_shared<Mailbox>(wake_);
  const Reply reply = reply_into(mailbox_);
  try {
    handler_(request, peer_, reply);
  } catch (...) {
    // The exception's words stay here, since the client may be a stranger.
    reply.send(plain_text(500, "the server failed on this request"));
  }
  return Progress::made;
}

Progress Session::await_reply() {
  // Reading on is how a hang-up shows.
  if (!mailbox_->settled()) return unparsed_.size() > request_limit ? Progress::ended : read();
  const auto response = std::exchange(mailbox_, nullptr)->take();
  return response ? respond(*response) : Progress::ended;
}

Progress Session::refuse(int status, std::string_view why) {
  parser_.reset();
  framing_ = {.keep_alive = false};
  return respond(plain_text(status, why));
}

Progress Session::respond(const Response& response) {
  auto bytes = to_wire(response, framing_);
  if (!bytes) return respond(plain_text(500, bytes.error().cause));
  response_ = *std::move(bytes);
  unsent_ = response_;
  shared_body_ = framing_.head_only ? nullptr : response.shared_body;
  sends_shared_body_ = false;
  enter(Phase::sending, patience_.reading);
  return Progress::made;
}

Progress Session::send() {
  if (unsent_.empty() && shared_body_ && !std::exchange(sends_shared_body_, true)) unsent_ = *shared_body_;
  if (!unsent_.empty()) {
    const Progress progress = stream_.write(unsent_).value_or(Progress::ended);
    if (progress == Progress::made) deadline_.emplace(patience_.reading);
    return progress;
  }
  std::string().swap(response_);
  shared_body_.reset();
  if (!framing_.keep_alive) return start_closing();
  enter(Phase::idle, crowded_ ? patience_.idle_in_a_crowd : patience_.idle);
  return Progress::made;
}

// Closing with input unread would reset the connection, and the client might never see why it was refused.
Progress Session::start_closing() {
  stream_.finish_writing();
  enter(Phase::closing, closing_time);
  return Progress::made;
}

Progress Session::read() { return stream_.read(unparsed_).value_or(Progress::ended); }

}  // namespace neap::net
