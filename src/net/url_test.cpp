// URLs, their encodings and the choice of a proxy. No I/O.

#include "net/url.h"

#include "base/testing.h"
#include "net/encoding.h"
#include "net/proxy.h"

namespace neap::net {
namespace {

TEST(Encoding, Base64) {
  const std::pair<const char*, const char*> cases[] = {
      {"", ""}, {"f", "Zg=="}, {"fo", "Zm8="}, {"foo", "Zm9v"}, {"foobar", "Zm9vYmFy"}, {"\xfb\xff\xfe", "+//+"}};
  for (const auto& [bytes, text] : cases) {
    EXPECT_EQ(base64_encode(bytes), text);
    EXPECT_EQ(base64_decode(text), bytes);
  }
  EXPECT_EQ(base64_decode("Zm9v\r\nZg\n"), "foof");
  for (const char* bad : {"Z", "Zg=", "Zm9v=", "Zg==Zg==", "Zm9!"}) EXPECT_FALSE(base64_decode(bad)) << bad;
}

TEST(Encoding, Percent) {
  EXPECT_EQ(url_encode("a b/+~é"), "a%20b%2F%2B~%C3%A9");
  EXPECT_EQ(url_encode_path("/a b/"), "/a%20b/");
  EXPECT_EQ(url_decode("%c3%A9+%zz%-1%4"), "é+%zz%-1%4");
  std::string every_byte;
  for (int byte = 0; byte < 256; ++byte) every_byte += static_cast<char>(byte);
  EXPECT_EQ(url_decode(url_encode(every_byte)), every_byte);
  EXPECT_EQ(base64_decode(base64_encode(every_byte)), every_byte);
}

TEST(Url, Parses) {
  EXPECT_EQ(parse_url("HTTPS://Example.TEST").value(), (Url{.host = "example.test"}));
  EXPECT_EQ(parse_url("http://[::1]:81?a b#c").value(), (Url{false, "::1", 81, "/?a%20b"}));
  EXPECT_EQ(parse_url("http://[::1]")->authority(), "[::1]");
  const Url secretive = parse_url("https://me:p%40ss@a.test:8443/x?token=1").value();
  EXPECT_EQ(secretive.login, "me:p@ss");
  EXPECT_EQ(secretive.public_text(), "https://a.test:8443/x");
  for (const char* bad : {"", "a.test", "ftp://a.test", "http://", "http://a b", "http://a:0", "http://a:65536",
                          "http://a:x", "http://[a]", "http://::1"}) {
    EXPECT_FALSE(parse_url(bad)) << bad;
  }
}

TEST(Url, FollowsLocations) {
  const Url base = parse_url("https://me:secret@a.test/x/y?z").value();
  const std::pair<const char*, const char*> cases[] = {{"http://b.test/c", "http://b.test/c"},
                                                       {"//b.test", "https://b.test/"},
                                                       {"/c?u=http://d", "https://a.test/c?u=http://d"},
                                                       {"c", "https://a.test/x/c"},
                                                       {"?c", "https://a.test/x/y?c"}};
  for (const auto& [location, want] : cases) {
    const Url next = follow(base, location).value();
    EXPECT_EQ(next.origin() + next.target, want);
    EXPECT_EQ(next.login.empty(), next.host != base.host) << location;
  }
}

TEST(Proxy, Exceptions) {
  const struct {
    const char* url;
    const char* exceptions;
    bool proxied;
  } cases[] = {
      {"https://a.b.test", "", true},
      {"http://a.b.test", "", false},
      {"https://a.b.test", "*", false},
      {"https://a.b.test", "c.test, B.test", false},
      {"https://a.b.test", ".b.test", false},
      {"https://a.b.test", "*.b.test", false},
      {"https://ab.test", "b.test", true},
      {"https://b.test", "b.test:443", false},
      {"https://b.test", "b.test:80", true},
      {"https://10.1.2.3", "10.0.0.0/8", false},
      {"https://10.1.2.3", "10.0.0.0/16,2.3", true},
      {"https://10.1.2.3", "0.0.0.0/0", false},
      {"https://[fd00::1]", "fd00::1", false},
      {"https://localhost", "", false},
  };
  for (const auto& c : cases) {
    const auto proxy = proxy_for(parse_url(c.url).value(), {.https = "proxy.test:3128", .exceptions = c.exceptions});
    EXPECT_EQ(proxy.value().has_value(), c.proxied) << c.url << " " << c.exceptions;
  }
}

TEST(Proxy, ABadOneIsNotQuoted) {
  const Error error = proxy_for({.host = "a.test"}, {.https = "socks5://me:secret@proxy.test"}).error();
  EXPECT_EQ(error.cause, "https_proxy is not a valid http:// URL");
}

}  // namespace
}  // namespace neap::net
