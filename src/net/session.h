#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "net/mailbox.h"
#include "net/server.h"
#include "net/stream.h"
#include "net/wire.h"

namespace neap::net {

// The server's side of one connection. It never waits: it says what it needs, and the event loop comes back.
class Session {
 public:
  // `handler` must outlive it. Other threads call `wake` to ask for a step.
  Session(Stream stream, Peer peer, const Handler& handler, Patience patience, std::function<void()> wake);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();

  // Does a little work. Harmless at any time until it has given `ended`.
  Progress step();
  // Then it spares memory, and does not wait long for another request.
  void set_crowded(bool crowded) { crowded_ = crowded; }
  // When it needs a step even if nothing happens.
  const std::optional<Deadline>& deadline() const { return deadline_; }

 private:
  enum class Phase { handshaking, idle, receiving, awaiting_reply, sending, closing };

  void enter(Phase phase, std::optional<Duration> time_allowed);
  Progress shake_hands();
  Progress await_request();
  Progress receive();
  Progress dispatch();
  Progress await_reply();
  Progress refuse(int status, std::string_view why);
  Progress respond(const Response& response);
  Progress send();
  Progress start_closing();
  Progress read();

  Stream stream_;
  Peer peer_;
  const Handler& handler_;
  Patience patience_;
  std::function<void()> wake_;

  bool crowded_ = false;
  Phase phase_ = Phase::handshaking;
  std::optional<Deadline> deadline_;
  std::string unparsed_;
  std::optional<Parser<Request>> parser_;
  std::shared_ptr<Mailbox> mailbox_;
  Framing framing_;
  std::string response_;
  std::shared_ptr<const std::string> shared_body_;
  bool sends_shared_body_ = false;
  std::string_view unsent_;  // the end of one of the two
};

}  // namespace neap::net
