#include "net/identity.h"

#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include "base/testing.h"
#include "net/openssl.h"

namespace neap::net {
namespace {

PublicKey pem_of(EVP_PKEY* made) {
  const Owned<EVP_PKEY> key(made);
  const Owned<BIO> sink(BIO_new(BIO_s_mem()));
  PEM_write_bio_PUBKEY(sink.get(), key.get());
  char* text = nullptr;
  const long size = BIO_get_mem_data(sink.get(), &text);
  return PublicKey(std::string(text, size));
}

PublicKey new_public_key() { return public_key_of(make_private_key().value()).value(); }

TEST(Identity, FingerprintIsTheDigestOfTheDerForm) {
  const PublicKey key(
      "-----BEGIN PUBLIC KEY-----\n"
      "MFkwEwYHKoZIzj0CAQYIKoZIzj0DAQcDQgAEOzKZdKc/yipmH/Ejpfw4q7FqyO4r\n"
      "JxZZehlqbELqbo1rPp/JGnlZG4PB71UWuQ87SwOs00tvLjxqebBvgN9K5g==\n"
      "-----END PUBLIC KEY-----\n");
  // From `openssl pkey -pubin -outform der | sha256sum`.
  EXPECT_EQ(fingerprint_of(key).value().text(), "abafe346637f86f045dde6817f64f8cff098049f16956ee69ca98a32b1ccd2a1");
}

TEST(Identity, IssuesCertificatesThatHoldAtAnyDateAndCannotSign) {
  const Identity authority = make_authority("head").value();
  const PrivateKey key = make_private_key().value();
  const Certificate issued = issue_certificate(authority, public_key_of(key).value(), "i-1").value();
  const auto loaded = load(Identity{key, issued}).value();
  X509* certificate = loaded.certificate.get();
  EXPECT_EQ(X509_verify(certificate, load(authority.key).value().get()), 1);
  EXPECT_EQ(X509_check_ca(certificate), 0);
  EXPECT_EQ(X509_get_extended_key_usage(certificate), XKU_SSL_CLIENT);
  EXPECT_EQ(ASN1_TIME_cmp_time_t(X509_get0_notBefore(certificate), 0), 0);
  EXPECT_EQ(ASN1_TIME_cmp_time_t(X509_get0_notAfter(certificate), 253402300799), 0);
}

TEST(Identity, RefusesJunkAndWeakKeys) {
  const Identity authority = make_authority("head").value();
  std::string off_the_curve = new_public_key().text();
  off_the_curve.replace(70, 12, "AAAAAAAAAAAA");
  const PublicKey keys[] = {
      PublicKey(),
      PublicKey("junk"),
      PublicKey(off_the_curve),
      PublicKey(std::string(1 << 20, 'A')),
      pem_of(EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-192")),
      pem_of(EVP_PKEY_Q_keygen(nullptr, nullptr, "RSA", std::size_t{512})),
  };
  for (const PublicKey& key : keys) {
    const auto issued = issue_certificate(authority, key, "i-1");
    ASSERT_FALSE(issued) << key.text();
    EXPECT_EQ(issued.error().code, "bad_key");
  }
}

TEST(Identity, RefusesOddNames) {
  const Identity authority = make_authority("head").value();
  for (const std::string& name : {std::string(), std::string("a\0b", 3), std::string(256, 'a')}) {
    EXPECT_FALSE(issue_certificate(authority, new_public_key(), name));
  }
  ASSERT_OK(issue_certificate(authority, new_public_key(), std::string(255, 'a')));
}

TEST(Identity, RefusesAnAuthorityWithAnotherKey) {
  const Identity mixed{make_private_key().value(), make_authority("head").value().certificate};
  EXPECT_FALSE(issue_certificate(mixed, new_public_key(), "i-1"));
}

}  // namespace
}  // namespace neap::net
