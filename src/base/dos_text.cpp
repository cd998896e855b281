#include "base/dos_text.h"

namespace neap {

std::string without_dos_marks(std::string script) {
  if (script.contains('\0')) return script;
  if (script.starts_with("\xEF\xBB\xBF")) script.erase(0, 3);
  std::string plain;
  for (std::size_t i = 0; i < script.size(); ++i) {
    if (script[i] != '\r' || script[i + 1] != '\n') plain += script[i];
  }
  return plain;
}

}  // namespace neap
