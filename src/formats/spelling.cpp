#include "formats/spelling.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <vector>

#include "base/text.h"

namespace neap::formats {
namespace {

// Insertions, deletions, replacements and swaps of neighbours count one each.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> table((a.size() + 1) * (b.size() + 1));
  const auto at = [&](std::size_t i, std::size_t j) -> std::size_t& { return table[i * (b.size() + 1) + j]; };
  for (std::size_t i = 0; i <= a.size(); ++i) at(i, 0) = i;
  for (std::size_t j = 0; j <= b.size(); ++j) at(0, j) = j;
  for (std::size_t i = 1; i <= a.size(); ++i) {
    for (std::size_t j = 1; j <= b.size(); ++j) {
      at(i, j) = std::min({at(i - 1, j) + 1, at(i, j - 1) + 1, at(i - 1, j - 1) + (a[i - 1] == b[j - 1] ? 0 : 1)});
      const bool swapped = i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1];
      if (swapped) at(i, j) = std::min(at(i, j), at(i - 2, j - 2) + 1);
    }
  }
  return at(a.size(), b.size());
}

bool encloses(std::string_view text, std::string_view opening, std::string_view closing) {
  const auto start = text.find(opening);
  return start != std::string_view::npos && text.substr(start).contains(closing);
}

}  // namespace

std::optional<std::string_view> closest_word(std::string_view word, std::span<const std::string_view> candidates) {
  constexpr std::size_t longest_compared = 100;
  if (word.size() > longest_compared) return std::nullopt;
  std::optional<std::string_view> closest;
  std::size_t to_beat = std::clamp<std::size_t>(word.size() / 3, word.size() > 2 ? 1 : 0, 4) + 1;
  for (const auto candidate : candidates) {
    if (word.size() >= candidate.size() + to_beat || candidate.size() >= word.size() + to_beat) continue;
    const auto distance = edit_distance(lower_case(word), lower_case(candidate));
    if (distance < to_beat) {
      closest = candidate;
      to_beat = distance;
    }
  }
  return closest;
}

std::string suggestion(std::string_view word, std::span<const std::string_view> candidates, std::string otherwise) {
  const auto meant = closest_word(word, candidates);
  return meant ? fmt::format("did you mean {}?", *meant) : std::move(otherwise);
}

bool is_word(std::string_view text, std::string_view punctuation) {
  const auto is_allowed = [&](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 || punctuation.contains(c);
  };
  return !text.empty() && std::ranges::all_of(text, is_allowed);
}

bool is_placeholder(std::string_view text) {
  return text.starts_with('$') || encloses(text, "${", "}") || encloses(text, "<", ">") || encloses(text, "{{", "}}");
}

bool is_stand_in(std::string_view text) {
  std::string spaced = lower_case(text);
  std::ranges::replace_if(spaced, [](unsigned char c) { return std::isalnum(c) == 0; }, ' ');
  const auto words = words_of(spaced);
  return words.size() > 1 && std::ranges::any_of(words, [](std::string_view word) {
           return word == "your" || (word.size() >= 3 && word.find_first_not_of('x') == std::string_view::npos);
         });
}

std::optional<std::string> fix_for_size(std::string_view text, std::string_view unit) {
  constexpr std::string_view prefixes = "kmgtp";
  double number = 0;
  const auto parsed = std::from_chars(text.data(), text.data() + text.size(), number);
  const std::string written = lower_case(trim(text.substr(parsed.ptr - text.data())));
  if (parsed.ec != std::errc{} || written.empty() || !prefixes.contains(written[0])) return std::nullopt;
  if (written.size() > 1 && std::ranges::count(words_of("b i ib"), written.substr(1)) == 0) return std::nullopt;
  const auto steps = static_cast<int>(prefixes.find(written[0]) - prefixes.find(lower_case(unit)[0]));
  return fmt::format("write {:.0f}, without a unit: it counts in {}", std::ceil(std::ldexp(number, 10 * steps)), unit);
}

}  // namespace neap::formats
