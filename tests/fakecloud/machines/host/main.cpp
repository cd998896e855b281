#include <sys/stat.h>

#include "base/text.h"
#include "channel.h"
#include "roles.h"

namespace neap::fakecloud {
namespace {

Result<> run_role(Words words) {
  if (is_request(words, "host", 0)) return run_host();
  if (!is_request(words, "launcher", 2)) return fail("usage", "only fakecloud runs this program");
  return run_launcher(static_cast<pid_t>(parse_integer(words[1]).value_or(0)), words[2]);
}

}  // namespace
}  // namespace neap::fakecloud

int main(int count, char** arguments) {
  umask(022);
  const auto outcome = neap::fakecloud::run_role(std::vector<std::string>(arguments + 1, arguments + count));
  if (outcome) return 0;
  fmt::print(stderr, "fakecloud-machines: {}\n", outcome.error().cause);
  neap::fakecloud::send_reply(neap::Failure(outcome.error()));
  return 1;
}
