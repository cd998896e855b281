#pragma once

#include <string>

namespace neap {

// Without a byte order mark and CRLF, with which a script saved on Windows names the interpreter "bash\r". One with a
// binary part is left as it is.
std::string without_dos_marks(std::string script);

}  // namespace neap
