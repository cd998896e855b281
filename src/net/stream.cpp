#include "net/stream.h"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <system_error>

#include "net/tls.h"
#include "net/url.h"

namespace neap::net {
namespace {

ssize_t send_some(int socket, const char* bytes, std::size_t size) {
  return TEMP_FAILURE_RETRY(send(socket, bytes, size, MSG_DONTWAIT | MSG_NOSIGNAL));
}

ssize_t receive_some(int socket, char* bytes, std::size_t size) {
  return TEMP_FAILURE_RETRY(recv(socket, bytes, size, MSG_DONTWAIT));
}

int socket_of(BIO* bio) { return *static_cast<int*>(BIO_get_data(bio)); }

int noting_retry(BIO* bio, int direction, ssize_t returned) {
  BIO_clear_retry_flags(bio);
  if (returned < 0 && errno == EAGAIN) BIO_set_flags(bio, direction | BIO_FLAGS_SHOULD_RETRY);
  return static_cast<int>(returned);
}

// OpenSSL's own socket BIO calls write(), which raises SIGPIPE.
const BIO_METHOD* quiet_socket_method() {
  static const BIO_METHOD* const method = [] {
    BIO_METHOD* made = BIO_meth_new(BIO_get_new_index() | BIO_TYPE_SOURCE_SINK, "quiet socket");
    if (!made) throw std::bad_alloc();
    BIO_meth_set_write(made, [](BIO* bio, const char* bytes, int size) {
      return noting_retry(bio, BIO_FLAGS_WRITE, send_some(socket_of(bio), bytes, size));
    });
    BIO_meth_set_read(made, [](BIO* bio, char* bytes, int size) {
      return noting_retry(bio, BIO_FLAGS_READ, receive_some(socket_of(bio), bytes, size));
    });
    BIO_meth_set_ctrl(made, [](BIO*, int command, long, void*) { return command == BIO_CTRL_FLUSH ? 1L : 0L; });
    BIO_meth_set_destroy(made, [](BIO* bio) {
      delete static_cast<int*>(BIO_get_data(bio));
      return 1;
    });
    return made;
  }();
  return method;
}

Failure broken(std::string cause) {
  return fail("unreachable", std::move(cause), "check that the server is running, then try again");
}

Failure broken(int number) { return broken(number ? std::generic_category().message(number) : "it hung up"); }

Result<Progress> plain_outcome(ssize_t returned, Progress if_blocked) {
  if (returned > 0) return Progress::made;
  if (returned == 0) return Progress::ended;
  if (errno == EAGAIN) return if_blocked;
  return broken(errno);
}

Failure distrust(long verdict) {
  if (verdict == X509_V_ERR_CERT_REJECTED) {
    return fail("untrusted", "its key is not the expected one", "check that the address still belongs to that server");
  }
  return fail("untrusted", fmt::format("its certificate is not trusted ({})", X509_verify_cert_error_string(verdict)),
              "check the URL and this machine's date; for a private authority, name its bundle in SSL_CERT_FILE");
}

Failure tls_failure(const SSL* tls) {
  const int reason = ERR_GET_REASON(ERR_peek_last_error());
  const std::string words = take_openssl_reason();
  switch (reason) {
    case SSL_R_CERTIFICATE_VERIFY_FAILED: return distrust(SSL_get_verify_result(tls));
    case SSL_R_SSLV3_ALERT_BAD_CERTIFICATE:
    case SSL_R_SSLV3_ALERT_CERTIFICATE_EXPIRED:
    case SSL_R_SSLV3_ALERT_CERTIFICATE_UNKNOWN:
    case SSL_R_SSLV3_ALERT_UNSUPPORTED_CERTIFICATE:
    case SSL_R_TLSV1_ALERT_DECRYPT_ERROR:
    case SSL_R_TLSV1_ALERT_UNKNOWN_CA:
      return fail("untrusted", fmt::format("it refused this machine's certificate ({})", words),
                  "get a new certificate from that server");
    default: return broken(fmt::format("TLS failed ({})", words));
  }
}

// OpenSSL reports through both, and resets neither.
void forget_earlier_errors() {
  ERR_clear_error();
  errno = 0;
}

}  // namespace

Result<> Stream::start_tls(SSL_CTX* context) {
  Owned<SSL> tls(SSL_new(context));
  BIO* bio = tls ? BIO_new(quiet_socket_method()) : nullptr;
  if (!bio) return openssl_failure("start TLS");
  BIO_set_data(bio, new int(fd()));
  BIO_set_init(bio, 1);
  SSL_set_bio(tls.get(), bio, bio);
  SSL_set_mode(tls.get(), SSL_MODE_RELEASE_BUFFERS | SSL_MODE_ENABLE_PARTIAL_WRITE);
  (SSL_is_server(tls.get()) ? SSL_set_accept_state : SSL_set_connect_state)(tls.get());
  tls_ = std::move(tls);
  return {};
}

Result<> Stream::expect_host(const std::string& host) {
  SSL* tls = tls_.get();
  SSL_set_hostflags(tls, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS | X509_CHECK_FLAG_NEVER_CHECK_SUBJECT);
  const bool set = is_ip_address(host)
                       ? X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(tls), host.c_str()) == 1
                       : SSL_set_tlsext_host_name(tls, host.c_str()) == 1 && SSL_set1_host(tls, host.c_str()) == 1;
  if (!set) return openssl_failure(fmt::format("ask for a certificate for {}", host));
  return {};
}

Result<Progress> Stream::handshake() {
  if (!tls_) return Progress::made;
  forget_earlier_errors();
  return tls_outcome(SSL_do_handshake(tls_.get()));
}

std::optional<std::string> Stream::peer_name() const { return tls_ ? certified_name(tls_.get()) : std::nullopt; }

void Stream::forget_peer() {
  if (tls_) net::forget_peer(tls_.get());
}

Result<Progress> Stream::read(std::string& bytes) {
  std::array<char, SSL3_RT_MAX_PLAIN_LENGTH> buffer;
  if (!tls_) {
    const auto got = receive_some(fd(), buffer.data(), buffer.size());
    if (got > 0) bytes.append(buffer.data(), got);
    return plain_outcome(got, Progress::needs_readable);
  }
  forget_earlier_errors();
  std::size_t got = 0;
  auto outcome = tls_outcome(SSL_read_ex(tls_.get(), buffer.data(), buffer.size(), &got));
  bytes.append(buffer.data(), got);
  return outcome;
}

Result<Progress> Stream::write(std::string_view& bytes) {
  if (!tls_) {
    const auto sent = send_some(fd(), bytes.data(), bytes.size());
    if (sent > 0) bytes.remove_prefix(sent);
    return plain_outcome(sent, Progress::needs_writable);
  }
  forget_earlier_errors();
  std::size_t sent = 0;
  auto outcome = tls_outcome(SSL_write_ex(tls_.get(), bytes.data(), bytes.size(), &sent));
  bytes.remove_prefix(sent);
  return outcome;
}

void Stream::finish_writing() {
  if (tls_ && SSL_is_init_finished(tls_.get())) SSL_shutdown(tls_.get());
  tls_.reset();
  shutdown(fd(), SHUT_WR);
}

Result<Progress> Stream::tls_outcome(int returned) {
  const int number = errno;
  switch (SSL_get_error(tls_.get(), returned)) {
    case SSL_ERROR_NONE: return Progress::made;
    case SSL_ERROR_WANT_READ: return Progress::needs_readable;
    case SSL_ERROR_WANT_WRITE: return Progress::needs_writable;
    case SSL_ERROR_ZERO_RETURN: return Progress::ended;
    case SSL_ERROR_SYSCALL: return broken(number);
    default: return tls_failure(tls_.get());
  }
}

}  // namespace neap::net
