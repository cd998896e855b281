#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <optional>

#include "net/server.h"

namespace neap::net {

// Carries one answer from any thread to a session. Either end may go away first.
class Mailbox {
 public:
  // `wake` is called when there is something to take, on any thread, but never after `abandon`.
  explicit Mailbox(std::function<void()> wake) : wake_(std::move(wake)) {}

  // The first call counts. No response means that none will ever come.
  void settle(std::optional<Response> response);
  bool settled() const;
  std::optional<Response> take();

  void abandon();
  bool abandoned() const;

 private:
  mutable std::mutex mutex_;
  std::function<void()> wake_;
  std::optional<Response> response_;
  bool settled_ = false;
};

// Settles the mailbox at the latest when its last copy goes.
Reply reply_into(std::shared_ptr<Mailbox> mailbox);

}  // namespace neap::net
