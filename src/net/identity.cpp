#include "net/identity.h"

#include <openssl/pem.h>
#include <openssl/rand.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include <algorithm>
#include <array>
#include <span>

#include "net/openssl.h"

namespace neap::net {
namespace {

// A machine that has just booted may have any date.
constexpr const char* valid_from = "19700101000000Z";
constexpr const char* valid_until = "99991231235959Z";
constexpr std::size_t longest_name = 255;

struct Extension {
  int id;
  const char* value;
};

struct Profile {
  // Keeps a client's subject apart from its issuer's, even if both have the same name.
  std::string_view unit;
  std::array<Extension, 5> extensions;
};

constexpr Profile authority_profile{"authority",
                                    {{{NID_basic_constraints, "critical,CA:TRUE,pathlen:0"},
                                      {NID_key_usage, "critical,digitalSignature,keyCertSign"},
                                      {NID_ext_key_usage, "serverAuth,clientAuth"},
                                      {NID_subject_key_identifier, "hash"},
                                      {NID_authority_key_identifier, "keyid:always"}}}};

constexpr Profile client_profile{"client",
                                 {{{NID_basic_constraints, "critical,CA:FALSE"},
                                   {NID_key_usage, "critical,digitalSignature"},
                                   {NID_ext_key_usage, "clientAuth"},
                                   {NID_subject_key_identifier, "hash"},
                                   {NID_authority_key_identifier, "keyid:always"}}}};

template <class Pem>
Result<Pem> write_pem(const auto& write) {
  const Owned<BIO> sink(BIO_new(BIO_s_mem()));
  if (!sink || write(sink.get()) != 1) return openssl_failure("write PEM");
  char* text = nullptr;
  const long size = BIO_get_mem_data(sink.get(), &text);
  return Pem(std::string(text, size));
}

Result<> check_name(std::string_view name) {
  const bool printable = std::ranges::all_of(name, [](char c) { return c >= ' ' && c <= '~'; });
  if (printable && !name.empty() && name.size() <= longest_name) return {};
  return fail("bad_name", "a certificate cannot hold that name",
              fmt::format("use 1 to {} printable ASCII characters", longest_name));
}

bool add_to_subject(X509* certificate, int field, std::string_view text) {
  return X509_NAME_add_entry_by_NID(X509_get_subject_name(certificate), field, V_ASN1_UTF8STRING,
                                    reinterpret_cast<const unsigned char*>(text.data()), static_cast<int>(text.size()),
                                    -1, 0) == 1;
}

bool set_random_serial(X509* certificate) {
  std::uint64_t serial = 0;
  return RAND_bytes(reinterpret_cast<unsigned char*>(&serial), sizeof serial) == 1 &&
         ASN1_INTEGER_set_uint64(X509_get_serialNumber(certificate), serial | 1) == 1;
}

bool add_extensions(X509* certificate, X509* issuer, std::span<const Extension> extensions) {
  X509V3_CTX context{};
  X509V3_set_ctx(&context, issuer, certificate, nullptr, nullptr, 0);
  return std::ranges::all_of(extensions, [&](const Extension& wanted) {
    X509_EXTENSION* extension = X509V3_EXT_conf_nid(nullptr, &context, wanted.id, wanted.value);
    const bool added = extension && X509_add_ext(certificate, extension, -1) == 1;
    X509_EXTENSION_free(extension);
    return added;
  });
}

// Self-signed if there is no `authority`.
Result<Certificate> certify(EVP_PKEY* key, std::string_view name, const Profile& profile,
                            const LoadedIdentity* authority) {
  NEAP_TRY(check_name(name));
  const Owned<X509> owner(X509_new());
  X509* made = owner.get();
  X509* issuer = authority ? authority->certificate.get() : made;
  const bool complete = made && X509_set_version(made, X509_VERSION_3) == 1 && set_random_serial(made) &&
                        ASN1_TIME_set_string_X509(X509_getm_notBefore(made), valid_from) == 1 &&
                        ASN1_TIME_set_string_X509(X509_getm_notAfter(made), valid_until) == 1 &&
                        add_to_subject(made, NID_organizationalUnitName, profile.unit) &&
                        add_to_subject(made, NID_commonName, name) &&
                        X509_set_issuer_name(made, X509_get_subject_name(issuer)) == 1 &&
                        X509_set_pubkey(made, key) == 1 && add_extensions(made, issuer, profile.extensions) &&
                        X509_sign(made, authority ? authority->key.get() : key, EVP_sha256()) > 0;
  if (!complete) return openssl_failure(fmt::format("make a certificate for {}", name));
  return write_pem<Certificate>([&](BIO* sink) { return PEM_write_bio_X509(sink, made); });
}

}  // namespace

// No clean-up at exit either: another thread may still be inside OpenSSL.
void start_openssl() { OPENSSL_init_ssl(OPENSSL_INIT_NO_LOAD_CONFIG | OPENSSL_INIT_NO_ATEXIT, nullptr); }

Result<PrivateKey> make_private_key() {
  const Owned<EVP_PKEY> key(EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256"));
  if (!key) return openssl_failure("make a key");
  return write_pem<PrivateKey>(
      [&](BIO* sink) { return PEM_write_bio_PrivateKey(sink, key.get(), nullptr, nullptr, 0, nullptr, nullptr); });
}

Result<PublicKey> public_key_of(const PrivateKey& key) {
  const auto loaded = NEAP_TRY(load(key));
  return write_pem<PublicKey>([&](BIO* sink) { return PEM_write_bio_PUBKEY(sink, loaded.get()); });
}

Result<Fingerprint> fingerprint_of(const PublicKey& key) {
  const auto loaded = NEAP_TRY(load(key));
  return fingerprint_of(loaded.get());
}

Result<Identity> make_authority(const std::string& name) {
  auto key = NEAP_TRY(make_private_key());
  const auto loaded = NEAP_TRY(load(key));
  auto certificate = NEAP_TRY(certify(loaded.get(), name, authority_profile, nullptr));
  return Identity{.key = std::move(key), .certificate = std::move(certificate)};
}

Result<Certificate> issue_certificate(const Identity& authority, const PublicKey& key, const std::string& name) {
  const auto subject = NEAP_TRY(load(key));
  const auto issuer = NEAP_TRY(load(authority));
  return certify(subject.get(), name, client_profile, &issuer);
}

}  // namespace neap::net
