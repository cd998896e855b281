#include "provider/local/host_socket.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <cstring>

namespace neap::provider::local {
namespace {

constexpr std::string_view peer = "the cluster's host process";

Failure not_running() {
  return fail("not_running", "the cluster is not running on this machine",
              "start it again with neap up, or remove it with neap down");
}

// Calls bind or connect through the socket's folder, whose own path is then of no length.
int reach(decltype(::connect) call, const Fd& socket, const Path& path) {
  const Fd folder(open(path.parent_path().c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
  if (!folder) return -1;
  sockaddr_un address{.sun_family = AF_UNIX};
  (folder.path() / path.filename()).native().copy(address.sun_path, sizeof address.sun_path - 1);
  return call(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address);
}

void limit_waits(const Fd& socket, Duration patience) {
  const timeval limit{.tv_sec = patience / 1s};
  for (const int option : {SO_RCVTIMEO, SO_SNDTIMEO})
    setsockopt(socket.get(), SOL_SOCKET, option, &limit, sizeof limit);
}

// The first byte of a reply, which is there to carry the descriptor.
struct Preface {
  Preface() = default;
  Preface(const Preface&) = delete;
  char byte = 0;
  iovec part{.iov_base = &byte, .iov_len = 1};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  msghdr message{.msg_iov = &part, .msg_iovlen = 1, .msg_control = control.data(), .msg_controllen = control.size()};
};

Result<> send_preface(const Fd& socket, const Fd& descriptor) {
  Preface preface;
  if (descriptor) {
    cmsghdr* header = CMSG_FIRSTHDR(&preface.message);
    header->cmsg_len = CMSG_LEN(sizeof(int));
    header->cmsg_level = SOL_SOCKET;
    header->cmsg_type = SCM_RIGHTS;
    const int number = descriptor.get();
    std::memcpy(CMSG_DATA(header), &number, sizeof number);
  } else {
    preface.message.msg_controllen = 0;
  }
  return checked(sendmsg(socket.get(), &preface.message, MSG_NOSIGNAL), "answer a request");
}

Result<Fd> receive_preface(const Fd& socket) {
  Preface preface;
  const auto got = TEMP_FAILURE_RETRY(recvmsg(socket.get(), &preface.message, MSG_CMSG_CLOEXEC));
  if (got == 0 || (got < 0 && errno == ECONNRESET)) return not_running();
  if (got < 0) return fail("timeout", fmt::format("{} does not answer", peer), "remove the cluster with neap down");
  int number = -1;
  if (const cmsghdr* header = CMSG_FIRSTHDR(&preface.message)) std::memcpy(&number, CMSG_DATA(header), sizeof number);
  return Fd(number);
}

}  // namespace

Result<Fd> listen_at(const Path& socket) {
  const std::string action = fmt::format("listen at {}", socket);
  Fd listener(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  NEAP_TRY(checked(reach(::bind, listener, socket), action));
  NEAP_TRY(checked(chmod(socket.c_str(), 0666), action));  // the folders above it decide who may connect
  NEAP_TRY(checked(listen(listener.get(), SOMAXCONN), action));
  return listener;
}

Result<HostAnswer> ask_host(const Path& socket, const HostRequest& request) {
  const Fd connection(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  limit_waits(connection, request.verb == HostVerb::list ? 30s : 120s);
  if (reach(::connect, connection, socket) != 0) {
    return errno == ENOENT || errno == ECONNREFUSED ? not_running() : system_failure(fmt::format("reach {}", peer));
  }
  if (!write_all(connection.get(), encode(request), peer)) return not_running();
  shutdown(connection.get(), SHUT_WR);
  Fd descriptor = NEAP_TRY(receive_preface(connection));
  HostReply reply = NEAP_TRY(decode<HostReply>(NEAP_TRY(read_all(connection.get(), peer))));
  if (reply.error) return Failure(*reply.error);
  return HostAnswer{.reply = std::move(reply), .descriptor = std::move(descriptor)};
}

Result<> answer_one(const Fd& listener, const std::function<HostAnswer(const HostRequest&)>& answer) {
  const Fd connection(accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC));
  NEAP_TRY(checked(connection.get(), "accept a request"));
  limit_waits(connection, 5s);
  const auto request = decode<HostRequest>(NEAP_TRY(read_all(connection.get(), "a request")));
  const HostAnswer answered = request ? answer(*request) : HostAnswer{.reply = {.error = request.error()}};
  auto sent = send_preface(connection, answered.descriptor);
  if (sent) sent = write_all(connection.get(), encode(answered.reply), "a reply");
  // Instances that have just been forked hold the connection too, so closing it would not end it.
  shutdown(connection.get(), SHUT_RDWR);
  return sent;
}

}  // namespace neap::provider::local
