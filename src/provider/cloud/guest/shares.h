#pragma once

#include "base/process.h"
#include "provider/share.h"

namespace neap::provider {

inline constexpr std::string_view aws_barriers = "the security groups and network ACLs";
inline constexpr std::string_view google_barriers = "the firewall rules";

Command mount_command(const Share& share);
// Does nothing if it is mounted. What waiting may cure is tried for `patience`, and a failure names its cause.
Result<> mount_share(const Share& share, Duration patience, std::string_view barriers = aws_barriers);

}  // namespace neap::provider
