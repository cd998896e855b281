#include "base/digest.h"

#include <fcntl.h>
#include <openssl/evp.h>
#include <sys/random.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <memory>
#include <system_error>

namespace neap {

std::string to_hex(std::string_view bytes) {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string hex;
  for (const char c : bytes) {
    hex += digits[static_cast<unsigned char>(c) / 16];
    hex += digits[static_cast<unsigned char>(c) % 16];
  }
  return hex;
}

std::string sha256_hex(std::string_view bytes) {
  std::array<unsigned char, 32> sum{};
  if (EVP_Digest(bytes.data(), bytes.size(), sum.data(), nullptr, EVP_sha256(), nullptr) != 1) {
    throw std::runtime_error("OpenSSL has no SHA-256");
  }
  return to_hex(std::string(sum.begin(), sum.end()));
}

Result<std::string> sha256_of_file(const Path& path) {
  const Fd file = NEAP_TRY(open_file(path, O_RDONLY));
  const std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)> context(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  if (!context || EVP_DigestInit(context.get(), EVP_sha256()) != 1) throw std::runtime_error("OpenSSL has no SHA-256");
  std::array<char, 32768> buffer;
  while (const auto got = TEMP_FAILURE_RETRY(read(file.get(), buffer.data(), buffer.size()))) {
    NEAP_TRY(checked(got, fmt::format("read {}", path)));
    EVP_DigestUpdate(context.get(), buffer.data(), got);
  }
  std::array<unsigned char, 32> sum{};
  EVP_DigestFinal(context.get(), sum.data(), nullptr);
  return to_hex(std::string(sum.begin(), sum.end()));
}

std::string short_digest(std::string_view bytes) { return sha256_hex(bytes).substr(0, 16); }

std::string random_hex(std::size_t digits) {
  std::string bytes((digits + 1) / 2, '\0');
  for (std::size_t filled = 0; filled < bytes.size();) {
    const auto got = getrandom(&bytes[filled], bytes.size() - filled, 0);
    if (got < 0 && errno != EINTR) throw std::system_error(errno, std::generic_category(), "getrandom");
    if (got > 0) filled += got;
  }
  return to_hex(bytes).substr(0, digits);
}

}  // namespace neap
