#include "controller/secrets.h"

#include "base/digest.h"
#include "base/process.h"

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

Result<HostKeys> load_or_make_host_keys(const Path& directory, const std::string& pool) {
  const Path folder = directory / "host-keys" / short_digest(pool);
  if (!path_exists(folder)) {
    const Path draft = folder.native() + ".new";
    NEAP_TRY(remove_tree(draft));
    NEAP_TRY(make_directory(draft, 0700));
    for (const std::string type : {"ed25519", "ecdsa"}) {
      const Path key = draft / fmt::format("ssh_host_{}_key", type);
      NEAP_TRY(output_of({.argv = {"ssh-keygen", "-q", "-t", type, "-N", "", "-C", "neap", "-f", key}}, 60s));
      for (const Path& half : {key, Path(key.native() + ".pub")})
        NEAP_TRY(write_atomically(half, NEAP_TRY(read_file(half)), secret));
    }
    NEAP_TRY(rename_path(draft, folder));
  }
  HostKeys keys;
  for (const auto& name : NEAP_TRY(list_directory(folder))) keys[name] = NEAP_TRY(read_file(folder / name));
  return keys;
}

}  // namespace neap::controller
