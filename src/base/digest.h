#pragma once

#include <string>
#include <string_view>

#include "base/files.h"

namespace neap {

std::string to_hex(std::string_view bytes);
std::string sha256_hex(std::string_view bytes);
// Without holding the file in memory.
Result<std::string> sha256_of_file(const Path& path);
// A line that spares others the reading of a large file. It holds only for that very file, as it is now.
Result<std::string> digest_note(const Path& path);
// From the note if that holds, and else from the file.
Result<std::string> sha256_of_file(const Path& path, std::string_view note);
// The start of the SHA-256: enough to tell two configurations apart.
std::string short_digest(std::string_view bytes);
// From the kernel's generator, so fit for keys.
std::string random_hex(std::size_t digits);

}  // namespace neap
