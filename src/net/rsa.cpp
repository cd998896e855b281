#include "net/rsa.h"

#include <openssl/evp.h>

#include "net/openssl.h"

namespace neap::net {

Result<std::string> sign_with_rsa(const PrivateKey& key, std::string_view message) {
  const auto loaded = NEAP_TRY(load(key));
  if (EVP_PKEY_is_a(loaded.get(), "RSA") != 1) return fail("bad_key", "the key is not an RSA key");
  const std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> context(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  std::size_t size = EVP_PKEY_get_size(loaded.get());
  std::string signature(size, '\0');
  if (!context || EVP_DigestSignInit(context.get(), nullptr, EVP_sha256(), nullptr, loaded.get()) != 1 ||
      EVP_DigestSign(context.get(), reinterpret_cast<unsigned char*>(signature.data()), &size,
                     reinterpret_cast<const unsigned char*>(message.data()), message.size()) != 1) {
    return openssl_failure("sign");
  }
  signature.resize(size);
  return signature;
}

}  // namespace neap::net
