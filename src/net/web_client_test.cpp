#include "net/web_client.h"

#include <gmock/gmock.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include "net/download.h"
#include "net/testing.h"

namespace neap::net {
namespace {

using testing::HasSubstr;
using testing::Not;
using Tls = LoopbackServer::Tls;

const Response ok{.body = "ok"};

Response redirect(std::string location) { return {.status = 302, .headers = {{"location", std::move(location)}}}; }

class WebTest : public testing::Test {
 protected:
  // Gives a context that shows a certificate for `names`, which SSL_CERT_FILE then trusts.
  SSL_CTX* certified_for(const char* names) {
    const LoadedIdentity identity = load(make_authority("test").value()).value();
    X509* certificate = identity.certificate.get();
    X509_EXTENSION* extension = X509V3_EXT_conf_nid(nullptr, nullptr, NID_subject_alt_name, names);
    X509_add_ext(certificate, extension, -1);
    X509_EXTENSION_free(extension);
    X509_sign(certificate, identity.key.get(), EVP_sha256());

    const Owned<BIO> sink(BIO_new(BIO_s_mem()));
    PEM_write_bio_X509(sink.get(), certificate);
    char* pem = nullptr;
    const std::size_t size = BIO_get_mem_data(sink.get(), &pem);
    environment_.set("SSL_CERT_FILE", environment_.write(random_hex(8), {pem, size}));

    SSL_CTX* context = contexts_.emplace_back(SSL_CTX_new(TLS_server_method())).get();
    SSL_CTX_use_cert_and_key(context, certificate, identity.key.get(), nullptr, 1);
    return context;
  }

  static Result<Response> ask(WebClient& client, const std::string& url, Resend resend = Resend::if_stale) {
    return client.send(parse_url(url).value(), {.method = "GET", .target = "/x"}, 30s, resend);
  }

  static Result<Response> ask_afresh(const std::string& url, WebOptions options = {}) {
    WebClient client(std::move(options));
    return ask(client, url);
  }

  CleanEnvironment environment_;
  std::vector<Owned<SSL_CTX>> contexts_;
  WebClient client_{{}};
};

TEST_F(WebTest, KeepsConnectionsForManyThreads) {
  LoopbackServer server(in_turn({ok}));
  {
    std::vector<std::jthread> threads(4);
    for (auto& thread : threads) {
      thread = std::jthread([&] {
        for (int i = 0; i < 20; ++i) EXPECT_EQ(code_of(ask(client_, server.url())), "ok");
      });
    }
  }
  EXPECT_LE(server.connections(), 4);
}

TEST_F(WebTest, ReadsNoBodyAfterHead) {
  LoopbackServer server(in_turn({ok}));
  const auto head = client_.send(parse_url(server.url()).value(), {.method = "HEAD", .target = "/"}, 30s);
  EXPECT_EQ(head.value().headers.at("content-length"), "2");
  EXPECT_EQ(ask(client_, server.url()).value().body, "ok");
  EXPECT_EQ(server.connections(), 1);
}

TEST_F(WebTest, ResendsOnlyIfAllowed) {
  LoopbackServer server(in_turn({ok, std::nullopt, ok, std::nullopt, ok}));
  ASSERT_OK(ask(client_, server.url()));
  ASSERT_OK(ask(client_, server.url()));
  EXPECT_EQ(code_of(ask(client_, server.url(), Resend::never)), "no_reply");
  EXPECT_EQ(server.requests().size(), 4);
}

TEST_F(WebTest, TellsUnsentFromUnanswered) {
  const ClosedPort closed;
  const Error refused = ask(client_, closed.url()).error();
  EXPECT_EQ(refused.code, "unreachable");
  EXPECT_THAT(refused.cause, HasSubstr(closed.url()));
  const Fd silent = open_tcp_listener(Address("127.0.0.1"), 0).value();
  EXPECT_EQ(code_of(ask_afresh(fmt::format("http://127.0.0.1:{}", *local_port(silent)), {.silence = 20ms})),
            "no_reply");
}

TEST_F(WebTest, ChecksTheNameAndTheAuthority) {
  SSL_CTX* context = certified_for("DNS:localhost");
  static std::atomic<bool> asked_by_name;
  SSL_CTX_set_tlsext_servername_callback(
      context, +[](SSL* tls, int*, void*) {
        asked_by_name = SSL_get_servername(tls, TLSEXT_NAMETYPE_host_name) != nullptr;
        return SSL_TLSEXT_ERR_OK;
      });
  LoopbackServer server(in_turn({ok}), Tls::at_once, context);
  const std::string by_name = fmt::format("https://localhost:{}", server.port());
  ASSERT_OK(ask_afresh(by_name));
  EXPECT_TRUE(asked_by_name);
  EXPECT_THAT(ask_afresh(server.url()).error().cause, HasSubstr("mismatch"));
  EXPECT_FALSE(asked_by_name);

  const Path right_bundle = *environment_variable("SSL_CERT_FILE");
  certified_for("DNS:localhost");
  EXPECT_EQ(code_of(ask_afresh(by_name)), "untrusted");
  EXPECT_EQ(code_of(ask_afresh(by_name, {.ca_bundle = right_bundle})), "ok");
  EXPECT_EQ(code_of(ask_afresh(by_name, {.ca_bundle = environment_.write("junk", "junk")})), "bad_ca_bundle");
  EXPECT_EQ(server.requests().size(), 2);
}

TEST_F(WebTest, TunnelsThroughAProxy) {
  LoopbackServer proxy(in_turn({Response{}, ok, Response{}, Response{.status = 407}}), Tls::after_connect,
                       certified_for("DNS:*.service.test"));
  environment_.set("HTTPS_PROXY", fmt::format("me:p%40ss@127.0.0.1:{}", proxy.port()));
  WebClient client({.proxies = proxies_from_environment()});
  ASSERT_OK(ask(client, "https://a.service.test"));
  const auto seen = proxy.requests();
  EXPECT_EQ(seen.at(0).target, "a.service.test:443");
  EXPECT_EQ(seen.at(0).headers.at("proxy-authorization"), "Basic bWU6cEBzcw==");
  EXPECT_EQ(seen.at(1).headers, (Headers{{"host", "a.service.test"}}));

  EXPECT_EQ(code_of(ask(client, "https://a.b.service.test")), "untrusted");
  const Error refused = ask(client, "https://b.service.test").error();
  EXPECT_EQ(refused.code, "bad_proxy");
  EXPECT_THAT(refused.cause, Not(HasSubstr("me:p")));
}

TEST_F(WebTest, GivesAProxyTheWholePlainUrl) {
  LoopbackServer proxy(in_turn({ok}));
  ASSERT_OK(ask_afresh("http://service.test:81", {.proxies = {.http = proxy.url()}}));
  EXPECT_EQ(proxy.requests().at(0).target, "http://service.test:81/x");
}

TEST_F(WebTest, DownloadsThroughRedirectsAndPassingFailures) {
  LoopbackServer server(in_turn({std::nullopt, redirect("next?a=1"), Response{.status = 503}, ok}), Tls::at_once,
                        certified_for("IP:127.0.0.1"));
  EXPECT_EQ(download(server.url() + "/folder/first", 30s), "ok");
  EXPECT_EQ(server.requests().back().target, "/folder/next?a=1");
}

TEST_F(WebTest, DownloadGivesUp) {
  LoopbackServer plain(in_turn({ok}));
  LoopbackServer server(in_turn({Response{.status = 404}, redirect(plain.url()), redirect("/")}), Tls::at_once,
                        certified_for("IP:127.0.0.1"));
  EXPECT_EQ(download(server.url() + "/a?secret", 30s).error().cause,
            fmt::format("cannot download {}/a: 127.0.0.1 answered with status 404", server.url()));
  EXPECT_THAT(download(server.url(), 30s).error().cause, HasSubstr("without TLS"));
  EXPECT_THAT(download(server.url(), 30s).error().cause, HasSubstr("more than 10 times"));
  EXPECT_EQ(plain.connections(), 0);
}

}  // namespace
}  // namespace neap::net
