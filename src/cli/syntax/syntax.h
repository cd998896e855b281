#pragma once

// A command's verbs and flags as plain values. Parsing, help, completion and the man page all read these.

#include <map>
#include <span>
#include <string>
#include <vector>

#include "base/error.h"

namespace neap::cli {

struct Option {
  std::string name;    // "--region", or a positional argument's "FILE"
  std::string letter;  // "-r"
  std::string value;   // what it takes: "NAME", or choices as "true|false"; empty for a switch
  std::string help;
  bool is_required = false;
  bool takes_several = false;  // values after one mention
  bool is_hidden = false;

  bool is_positional() const { return !name.starts_with('-'); }
  std::vector<std::string> choices() const;
  // "-r, --region NAME".
  std::string spelling() const;
};

struct Syntax {
  std::string name;
  std::string summary;
  std::vector<Option> options;
  std::vector<Syntax> verbs;
  std::string examples;  // command lines

  const Syntax* verb(std::string_view word) const;
  // By name or letter.
  const Option* option(std::string_view word) const;
};

// A command line that has been taken apart.
struct Invocation {
  const Syntax* verb = nullptr;                            // none if only the command's own flags were given
  std::map<std::string, std::vector<std::string>> values;  // by the option's name; a switch has "true"
  std::vector<std::string> surplus;                        // in order, with any "--"

  bool has(const std::string& name) const { return values.contains(name); }
  // The last one given, else the empty text.
  std::string value(const std::string& name) const;
  std::vector<std::string> all(const std::string& name) const;
};

enum class Dialect {
  argparse,  // the start of a long flag will do
  cobra,     // a switch can be given as --flag=false
};

// `words` lack the command's name. With --help, nothing else is demanded. Choices between true and false are left
// to the caller, whose tool has its own words for that mistake.
Result<Invocation> parse_words(const Syntax& command, std::span<const std::string> words, Dialect dialect);

// `path` is what is typed before its flags: "pcluster ssh".
std::string usage_of(const Syntax& syntax, std::string_view path);
std::string help_of(const Syntax& syntax, std::string_view path);

}  // namespace neap::cli
