#pragma once

// Shell completion. Each shell's script only asks `neap internal complete`, so none can fall behind the binary.

#include <functional>

#include "cli/syntax/syntax.h"

namespace neap::cli {

// `words` follow the command's name, and the last is the one being typed. Gives lines of a word, a tab and its
// meaning, or the one line ":files".
std::string completions_for(const Syntax& command, std::span<const std::string> words,
                            const std::function<std::vector<std::string>()>& clusters);

// For bash, zsh or fish.
std::string completion_script(std::string_view shell, std::string_view command);

}  // namespace neap::cli
