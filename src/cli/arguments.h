#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "spec/spec.h"

namespace neap::cli {

enum class Verb {
  init,
  check,
  plan,
  up,
  down,
  list,
  status,
  exec,
  ssh,
  logs,
  why,
  doctor,
  events,
  stop,
  start,
  inject,
  replay,
  image_build,
  image_check,
  image_list,
  image_logs,
  image_delete,
  completion,
  man,
  leftovers
};

// Where scripts whose address starts with `prefix` are on this machine.
struct ScriptMap {
  std::string prefix;
  std::string directory;
};

struct InitAnswers {
  std::optional<std::string> queue;
  std::optional<std::string> instance_type;
  std::optional<int> min_nodes;
  std::optional<int> max_nodes;
  std::optional<int> login_nodes;
  // On AWS.
  std::optional<std::string> subnet;
  std::optional<std::string> vpc;  // "public" or "private", to make one
  std::optional<std::string> zone;
};

struct ReplayOptions {
  std::string trace;
  std::string sweep;
  std::string boot_time;
  std::string page;
  bool lists_jobs = false;
};

struct Arguments {
  std::string help;  // if that, or the version, is all that was asked for
  Verb verb = Verb::list;
  bool json = false;
  bool yes = false;
  std::optional<ProviderKind> provider;
  std::string region;
  std::string project;

  std::string file;
  std::string name;
  std::vector<ScriptMap> maps;
  std::vector<std::string> vars;  // each --vars as it was typed
  std::string deployment_file;
  std::string price_file;
  bool online = false;
  bool skip_scripts = false;
  bool allow_unsupported = false;
  bool skip_canaries = false;
  bool skip_checks = false;
  bool no_wait = false;
  bool watch = false;
  bool delete_data = false;
  std::string node;
  bool as_root = false;
  std::vector<std::string> command;
  std::string fault;
  std::string target;  // of why and inject
  bool fix = false;
  std::string image;  // to check
  std::string instance_type;
  bool force = false;
  InitAnswers answers;
  ReplayOptions replay;
};

struct Syntax;

std::string_view neap_version();
// What `parse_arguments` takes.
Syntax native_syntax();
std::optional<ScriptMap> parse_map(std::string_view text);
Result<Arguments> parse_arguments(const std::vector<std::string>& argv);
// Also for a command line that cannot be parsed.
bool asks_for_json(const std::vector<std::string>& argv);

}  // namespace neap::cli
