#include "controller/secrets.h"

#include "base/digest.h"

namespace neap::controller {
namespace {

constexpr WriteOptions secret{.mode = 0600, .durable = true};

Result<> make_secrets(const Path& directory) {
  const net::Identity authority = NEAP_TRY(net::make_authority("neap controller"));
  NEAP_TRY(write_atomically(directory / "authority.key", authority.key.text(), secret));
  NEAP_TRY(write_atomically(directory / "authority.pem", authority.certificate.text(), secret));
  // Last: its presence says that all three are there.
  return write_atomically(directory / "munge.key", random_hex(256), secret);
}

}  // namespace

Result<Secrets> load_or_make_secrets(const Path& directory) {
  if (!path_exists(directory / "munge.key")) NEAP_TRY(make_secrets(directory));
  Secrets secrets;
  secrets.authority.key = net::PrivateKey(NEAP_TRY(read_file(directory / "authority.key")));
  secrets.authority.certificate = net::Certificate(NEAP_TRY(read_file(directory / "authority.pem")));
  secrets.fingerprint = NEAP_TRY(net::fingerprint_of(NEAP_TRY(net::public_key_of(secrets.authority.key))));
  secrets.munge_key = NEAP_TRY(read_file(directory / "munge.key"));
  return secrets;
}

}  // namespace neap::controller
