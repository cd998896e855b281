#include "channel.h"

#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <functional>

#include "base/text.h"

namespace neap::fakecloud {
namespace {

constexpr std::size_t request_limit = std::size_t{128} << 10;
constexpr std::size_t descriptor_limit = 4;

}  // namespace

void send_reply(const Result<Reply>& reply) {
  std::string text = reply ? "+" + reply->text : "-" + reply.error().cause;
  iovec part{.iov_base = text.data(), .iov_len = text.size()};
  msghdr message{.msg_iov = &part, .msg_iovlen = 1};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(descriptor_limit * sizeof(int))> control{};
  if (reply && !reply->descriptors.empty()) {
    std::vector<int> numbers;
    for (const auto& descriptor : reply->descriptors) numbers.push_back(descriptor.get());
    const std::size_t size = std::min(numbers.size(), descriptor_limit) * sizeof(int);
    const cmsghdr header{.cmsg_len = CMSG_LEN(size), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    std::memcpy(control.data(), &header, sizeof header);
    std::memcpy(control.data() + CMSG_LEN(0), numbers.data(), size);
    message.msg_control = control.data();
    message.msg_controllen = CMSG_SPACE(size);
  }
  sendmsg(STDIN_FILENO, &message, MSG_NOSIGNAL);
}

int serve(const std::function<Result<Reply>(Words)>& answer) {
  std::string packet(request_limit, '\0');
  while (true) {
    const auto size = recv(STDIN_FILENO, packet.data(), packet.size(), 0);
    if (size <= 0) return 0;
    const auto pieces = split(std::string_view(packet.data(), size - 1), '\0');
    send_reply(answer(std::vector<std::string>(pieces.begin(), pieces.end())));
  }
}

bool is_request(Words words, std::string_view verb, std::size_t arguments) {
  return words.size() == arguments + 1 && words[0] == verb;
}

Failure unknown_request() { return fail("usage", "unknown request; rebuild fakecloud-machines"); }

}  // namespace neap::fakecloud
