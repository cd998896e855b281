#include "slurm/prologs.h"

#include <glob.h>
#include <unistd.h>

#include "base/log.h"
#include "base/text.h"

namespace neap::slurm {
namespace {

// Slurm takes a prolog's name as a pattern, and runs its matches in reverse order.
std::vector<std::string> programs_matching(const std::string& pattern) {
  glob_t matches{};
  const bool plain = pattern.find_first_of("*?[") == std::string::npos;
  glob(pattern.c_str(), plain ? GLOB_NOCHECK : 0, nullptr, &matches);
  std::vector<std::string> programs;
  for (std::size_t i = matches.gl_pathc; i > 0; --i) programs.emplace_back(matches.gl_pathv[i - 1]);
  globfree(&matches);
  return programs;
}

}  // namespace

std::vector<std::string> user_job_prologs(const Scheduling& scheduling, std::string_view site_settings,
                                          Version version) {
  std::vector<std::string> programs;
  for (const auto& line : scheduling.settings) {
    for (const auto& [key, value] : line) {
      if (equal_ignoring_case(key, "Prolog")) programs.push_back(value);
    }
  }
  // Slurm itself runs every Prolog line from here on. Before, it ran only the last, which is now the hook's.
  if (version >= Version{24, 5}) return programs;
  for (const std::string_view text : {std::string_view(scheduling.included.content), site_settings}) {
    for (const auto whole : lines_of(text)) {
      const auto line = whole.substr(0, whole.find('#'));
      const auto equals = line.find('=');
      if (equals == std::string_view::npos || !equal_ignoring_case(trim(line.substr(0, equals)), "Prolog")) continue;
      const auto value = trim(line.substr(equals + 1));
      if (!value.empty()) programs = {std::string(value.starts_with('"') ? split(value, '"')[1] : words_of(value)[0])};
    }
  }
  return programs;
}

int run_prologs_in(const Path& list) {
  const std::string patterns = read_file(list).value_or("");
  for (const auto pattern : lines_of(patterns)) {
    for (const auto& program : programs_matching(std::string(pattern))) {
      // In our process group, which Slurm kills with the job.
      const auto child = spawn({.argv = {program}}, {.out = STDOUT_FILENO, .err = STDERR_FILENO, .own_session = false});
      if (!child) log("{}", child.error().cause);
      if (const int status = child ? wait_for(*child).status : 127; status != 0) return status;
    }
  }
  return 0;
}

}  // namespace neap::slurm
