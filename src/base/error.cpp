#include "base/error.h"

#include <system_error>

namespace neap {
namespace {

std::string usual_fix(int number) {
  switch (number) {
    case EDQUOT:
    case ENOSPC: return "free some space there, then try again";
    case EACCES:
    case EROFS: return "check the permissions along that path";
    case ENOENT:
    case ENOTDIR:
    case EISDIR: return "check the path";
    case EMFILE: return "raise the limit on open files (ulimit -n)";
    default: return "try again; if it repeats, report this message as a bug";
  }
}

}  // namespace

Failure fail(std::string code, std::string cause, std::string fix) {
  return Failure(Error{.code = std::move(code), .cause = std::move(cause), .fix = std::move(fix)});
}

Failure system_failure(std::string_view action, int number) {
  return fail("system", fmt::format("cannot {}: {}", action, std::generic_category().message(number)),
              usual_fix(number));
}

Result<> checked(long returned, std::string_view action) {
  if (returned < 0) return system_failure(action);
  return {};
}

}  // namespace neap
