#include "net/mailbox.h"

namespace neap::net {
namespace {

class MailboxChannel final : public Reply::Channel {
 public:
  explicit MailboxChannel(std::shared_ptr<Mailbox> mailbox) : mailbox_(std::move(mailbox)) {}
  ~MailboxChannel() override { mailbox_->settle(std::nullopt); }
  void send(Response response) override { mailbox_->settle(std::move(response)); }
  bool abandoned() const override { return mailbox_->abandoned(); }

 private:
  std::shared_ptr<Mailbox> mailbox_;
};

}  // namespace

void Mailbox::settle(std::optional<Response> response) {
  const std::lock_guard lock(mutex_);
  if (std::exchange(settled_, true) || !wake_) return;
  response_ = std::move(response);
  wake_();  // under the lock, so that the server cannot go away meanwhile
}

bool Mailbox::settled() const {
  const std::lock_guard lock(mutex_);
  return settled_;
}

std::optional<Response> Mailbox::take() {
  const std::lock_guard lock(mutex_);
  return std::exchange(response_, std::nullopt);
}

void Mailbox::abandon() {
  const std::lock_guard lock(mutex_);
  wake_ = nullptr;
}

bool Mailbox::abandoned() const {
  const std::lock_guard lock(mutex_);
  return !wake_;
}

Reply reply_into(std::shared_ptr<Mailbox> mailbox) {
  return Reply(std::make_shared<MailboxChannel>(std::move(mailbox)));
}

}  // namespace neap::net
