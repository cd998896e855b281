#include "cli/syntax/syntax.h"

#include <algorithm>

#include "base/text.h"
#include "formats/spelling.h"

namespace neap::cli {
namespace {

bool looks_like_a_flag(std::string_view word) {
  return word.size() > 1 && word[0] == '-' && !parse_integer(word) && !word.substr(0, word.find('=')).contains(' ');
}

class WordParser {
 public:
  WordParser(const Syntax& command, std::span<const std::string> words, Dialect dialect)
      : scope_(&command), words_(words), dialect_(dialect) {}

  Result<Invocation> run() && {
    while (!words_.empty() && !result_.has("--help")) {
      const std::string word = take();
      if (word == "--") {
        if (dialect_ == Dialect::argparse) result_.surplus.push_back(word);
        while (!words_.empty()) NEAP_TRY(read_operand(take()));
      } else if (!looks_like_a_flag(word)) {
        NEAP_TRY(read_operand(word));
      } else {
        NEAP_TRY(word.starts_with("--") ? read_long(word) : read_letters(word));
      }
    }
    std::vector<std::string> missing;
    for (const Option& option : scope_->options) {
      if (option.is_required && !result_.has(option.name))
        missing.push_back(option.letter.empty() ? option.name : option.letter + "/" + option.name);
    }
    if (missing.empty() || result_.has("--help")) return std::move(result_);
    return misuse(fmt::format("the following arguments are required: {}", fmt::join(missing, ", ")));
  }

 private:
  std::string take() { return std::exchange(words_, words_.subspan(1)).front(); }
  bool has_a_value() const { return !words_.empty() && !looks_like_a_flag(words_.front()); }

  // The fix is the verb, for its usage.
  Failure misuse(std::string cause) const {
    return fail("usage", std::move(cause), result_.verb != nullptr ? result_.verb->name : "");
  }

  Result<> read_operand(const std::string& word) {
    if (result_.verb == nullptr) {
      result_.verb = scope_->verb(word);
      if (result_.verb != nullptr) {
        scope_ = result_.verb;
        return {};
      }
      std::vector<std::string_view> names;
      names.reserve(scope_->verbs.size());
      for (const Syntax& verb : scope_->verbs) names.push_back(verb.name);
      return misuse(
          fmt::format("invalid choice: '{}'; {}", word,
                      formats::suggestion(word, names, fmt::format("choose from {}", fmt::join(names, ", ")))));
    }
    for (const Option& option : scope_->options) {
      if (option.is_positional() && !result_.has(option.name)) return store(option, word);
    }
    result_.surplus.push_back(word);
    return {};
  }

  Result<> read_long(const std::string& word) {
    const auto equals = word.find('=');
    const std::string name = word.substr(0, equals);
    const Option* option = scope_->option(name);
    if (option == nullptr && dialect_ == Dialect::argparse) {
      std::vector<std::string> meant;
      for (const Option& each : scope_->options) {
        if (each.name.starts_with(name)) meant.push_back(each.name);
      }
      if (meant.size() > 1)
        return misuse(fmt::format("ambiguous option: {} could match {}", name, fmt::join(meant, ", ")));
      if (meant.size() == 1) option = scope_->option(meant[0]);
    }
    if (option == nullptr) {
      result_.surplus.push_back(word);
      return {};
    }
    if (equals == std::string::npos) return read_values(*option);
    const std::string value = word.substr(equals + 1);
    if (!option->value.empty()) return store(*option, value);
    if (dialect_ != Dialect::cobra || (value != "true" && value != "false"))
      return misuse(fmt::format("argument {}: it takes no value '{}'", option->name, value));
    result_.values.erase(option->name);
    return value == "true" ? read_values(*option) : Result<>{};
  }

  // -w, -lIGNORE, -l=IGNORE and -wl IGNORE.
  Result<> read_letters(const std::string& word) {
    const Option* option = scope_->option(word.substr(0, 2));
    if (option == nullptr) {
      result_.surplus.push_back(word);
      return {};
    }
    if (word.size() == 2) return read_values(*option);
    if (!option->value.empty()) return store(*option, word.substr(word[2] == '=' ? 3 : 2));
    NEAP_TRY(read_values(*option));
    return read_letters("-" + word.substr(2));
  }

  Result<> read_values(const Option& option) {
    if (option.value.empty()) return store(option, "true");
    if (dialect_ == Dialect::argparse ? !has_a_value() : words_.empty())
      return misuse(
          fmt::format("argument {}: expected {} argument", option.name, option.takes_several ? "at least one" : "one"));
    NEAP_TRY(store(option, take()));
    while (option.takes_several && has_a_value()) NEAP_TRY(store(option, take()));
    return {};
  }

  Result<> store(const Option& option, const std::string& value) {
    const auto choices = option.choices();
    if (!choices.empty() && option.value != "true|false" && std::ranges::count(choices, value) == 0) {
      return misuse(fmt::format("argument {}: invalid choice: '{}' (choose from '{}')", option.name, value,
                                fmt::join(choices, "', '")));
    }
    result_.values[option.name].push_back(value);
    return {};
  }

  const Syntax* scope_;
  std::span<const std::string> words_;
  Dialect dialect_;
  Invocation result_;
};

std::string help_row(std::string_view term, std::string_view meaning) {
  constexpr std::size_t width = 32;
  if (term.size() < width) return fmt::format("  {:{}}{}\n", term, width, meaning);
  return fmt::format("  {}\n  {:{}}{}\n", term, "", width, meaning);
}

}  // namespace

std::vector<std::string> Option::choices() const {
  if (!value.contains('|')) return {};
  const auto pieces = split(value, '|');
  return {pieces.begin(), pieces.end()};
}

std::string Option::spelling() const {
  if (is_positional()) return value.contains('|') ? value : name;
  return fmt::format("{}{}{}{}{}{}", letter, letter.empty() ? "" : ", ", name, value.empty() ? "" : " ", value,
                     takes_several ? " ..." : "");
}

const Syntax* Syntax::verb(std::string_view word) const {
  const auto found = std::ranges::find(verbs, word, &Syntax::name);
  return found == verbs.end() ? nullptr : &*found;
}

const Option* Syntax::option(std::string_view word) const {
  const auto found = std::ranges::find_if(options, [&](const Option& each) {
    return !each.is_positional() && (each.name == word || (each.letter == word && !word.empty()));
  });
  return found == options.end() ? nullptr : &*found;
}

std::string Invocation::value(const std::string& name) const { return has(name) ? values.at(name).back() : ""; }

std::vector<std::string> Invocation::all(const std::string& name) const {
  return has(name) ? values.at(name) : std::vector<std::string>{};
}

Result<Invocation> parse_words(const Syntax& command, std::span<const std::string> words, Dialect dialect) {
  return WordParser(command, words, dialect).run();
}

std::string usage_of(const Syntax& syntax, std::string_view path) {
  std::string usage(path);
  if (!syntax.verbs.empty()) usage += " VERB";
  for (const Option& option : syntax.options) {
    if (option.is_positional()) {
      usage += option.is_required ? " " + option.spelling() : " [" + option.spelling() + "]";
    } else if (option.is_required) {
      usage += fmt::format(" {} {}", option.name, option.value);
    }
  }
  return usage + " [FLAGS]";
}

std::string help_of(const Syntax& syntax, std::string_view path) {
  std::string text = fmt::format("usage: {}\n\n{}\n", usage_of(syntax, path), syntax.summary);
  if (!syntax.verbs.empty()) text += "\nVerbs:\n";
  for (const Syntax& verb : syntax.verbs) text += help_row(verb.name, verb.summary);
  text += "\nArguments:\n";
  for (const Option& option : syntax.options) {
    if (!option.is_hidden) text += help_row(option.spelling(), option.help);
  }
  return syntax.examples.empty() ? text : fmt::format("{}\nExamples:\n{}\n", text, syntax.examples);
}

}  // namespace neap::cli
