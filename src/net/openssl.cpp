#include "net/openssl.h"

#include <openssl/core_names.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>

#include <array>
#include <mutex>
#include <optional>

#include "base/digest.h"

namespace neap::net {
namespace {

constexpr std::size_t longest_pem = 16384;

// Without this, OpenSSL would ask at the terminal.
int no_password(char*, int, int, void*) { return -1; }

template <class T>
Owned<T> read_pem(const std::string& text, T* (*read)(BIO*, T**, pem_password_cb*, void*)) {
  if (text.size() > longest_pem) return nullptr;
  const Owned<BIO> source(BIO_new_mem_buf(text.data(), static_cast<int>(text.size())));
  return Owned<T>(source ? read(source.get(), nullptr, no_password, nullptr) : nullptr);
}

bool has_parameter(const EVP_PKEY* key, const char* name, std::string_view wanted) {
  std::array<char, 64> value{};
  return EVP_PKEY_get_utf8_string_param(key, name, value.data(), value.size(), nullptr) == 1 && value.data() == wanted;
}

bool is_valid_p256(EVP_PKEY* key) {
  if (!has_parameter(key, OSSL_PKEY_PARAM_GROUP_NAME, SN_X9_62_prime256v1)) return false;
  if (!has_parameter(key, OSSL_PKEY_PARAM_EC_ENCODING, OSSL_PKEY_EC_ENCODING_GROUP)) return false;
  const Owned<EVP_PKEY_CTX> context(EVP_PKEY_CTX_new(key, nullptr));
  return context && EVP_PKEY_public_check(context.get()) == 1;
}

Failure bad_key(std::string cause, std::string fix = "restore it from a backup, or make a new one") {
  ERR_clear_error();
  return fail("bad_key", std::move(cause), std::move(fix));
}

Result<LoadedIdentity> read_identity(const Identity& identity) {
  auto key = NEAP_TRY(load(identity.key));
  auto certificate = read_pem(identity.certificate.text(), PEM_read_bio_X509);
  if (!certificate) return bad_key("the certificate is not PEM");
  if (X509_check_private_key(certificate.get(), key.get()) != 1) return bad_key("the certificate is for another key");
  return LoadedIdentity{.key = std::move(key), .certificate = std::move(certificate)};
}

}  // namespace

void OpensslDeleter::operator()(BIO* bio) const { BIO_free(bio); }
void OpensslDeleter::operator()(EVP_PKEY* key) const { EVP_PKEY_free(key); }
void OpensslDeleter::operator()(EVP_PKEY_CTX* context) const { EVP_PKEY_CTX_free(context); }
void OpensslDeleter::operator()(SSL* tls) const { SSL_free(tls); }
void OpensslDeleter::operator()(SSL_CTX* context) const { SSL_CTX_free(context); }
void OpensslDeleter::operator()(X509* certificate) const { X509_free(certificate); }

std::string take_openssl_reason() {
  const char* reason = ERR_reason_error_string(ERR_peek_last_error());
  ERR_clear_error();
  return reason ? reason : "OpenSSL gives no reason";
}

Failure openssl_failure(std::string_view action) {
  return fail("system", fmt::format("cannot {}: {}", action, take_openssl_reason()),
              "try again; if it repeats, report this message as a bug");
}

Result<Owned<EVP_PKEY>> load(const PrivateKey& key) {
  auto loaded = read_pem(key.text(), PEM_read_bio_PrivateKey);
  if (!loaded) return bad_key("the private key is not unencrypted PEM");
  return loaded;
}

Result<Owned<EVP_PKEY>> load(const PublicKey& key) {
  auto loaded = read_pem(key.text(), PEM_read_bio_PUBKEY);
  if (!loaded || !is_valid_p256(loaded.get())) {
    return bad_key("the public key is not a valid EC P-256 key in PEM", "use a key that neap made");
  }
  return loaded;
}

// A daemon uses one identity again and again, and OpenSSL takes milliseconds to read it.
Result<LoadedIdentity> load(const Identity& identity) {
  static std::mutex mutex;
  // Never destroyed: at exit another thread may still be using it.
  static auto& latest = *new std::optional<std::pair<Identity, LoadedIdentity>>;
  const auto share = [](const LoadedIdentity& loaded) {
    EVP_PKEY_up_ref(loaded.key.get());
    X509_up_ref(loaded.certificate.get());
    return LoadedIdentity{.key = Owned<EVP_PKEY>(loaded.key.get()),
                          .certificate = Owned<X509>(loaded.certificate.get())};
  };
  const std::scoped_lock lock(mutex);
  if (!latest || latest->first.key != identity.key || latest->first.certificate != identity.certificate)
    latest.emplace(identity, NEAP_TRY(read_identity(identity)));
  return share(latest->second);
}

Result<Fingerprint> fingerprint_of(const EVP_PKEY* key) {
  const int size = i2d_PUBKEY(key, nullptr);
  if (size <= 0) return openssl_failure("encode a public key");
  std::string der(size, '\0');
  auto* cursor = reinterpret_cast<unsigned char*>(der.data());
  i2d_PUBKEY(key, &cursor);
  return Fingerprint(sha256_hex(der));
}

}  // namespace neap::net
