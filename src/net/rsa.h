#pragma once

#include "net/identity.h"

namespace neap::net {

// PKCS #1 v1.5 over SHA-256, which JSON web tokens call RS256.
Result<std::string> sign_with_rsa(const PrivateKey& key, std::string_view message);

}  // namespace neap::net
