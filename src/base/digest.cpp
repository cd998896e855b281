#include "base/digest.h"

#include <fcntl.h>
#include <openssl/evp.h>
#include <sys/random.h>
#include <sys/stat.h>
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

static Result<std::string> version_of(const Path& path) {
  struct stat info{};
  NEAP_TRY(checked(stat(path.c_str(), &info), fmt::format("look at {}", path)));
  return fmt::format("{} {} {} {}.{} ", info.st_dev, info.st_ino, info.st_size, info.st_mtim.tv_sec,
                     info.st_mtim.tv_nsec);
}

Result<std::string> digest_note(const Path& path) {
  const std::string version = NEAP_TRY(version_of(path));
  return version + NEAP_TRY(sha256_of_file(path));
}

Result<std::string> sha256_of_file(const Path& path, std::string_view note) {
  const std::string version = NEAP_TRY(version_of(path));
  if (note.starts_with(version)) return std::string(note.substr(version.size()));
  return sha256_of_file(path);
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
