#include "formats/toolkit/fields.h"

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "formats/spelling.h"

namespace neap::formats::toolkit {

Fields::Fields(Value record, const std::string& label, Report& report)
    : record_(std::move(record)),
      label_(has("neap_module") ? excerpt(record_["neap_module"].text()) : label),
      report_(&report) {}

std::optional<Value> Fields::checked(const Value& value, Kind kind, std::string_view name) const {
  if (value.is(Kind::null)) return std::nullopt;
  if (value.is(Kind::unknown)) {
    report_unknown(value, path(name), *report_);
    return std::nullopt;
  }
  auto converted = convert(value, kind);
  if (!converted) report_wrong_kind(value, kind, path(name), *report_);
  return converted;
}

std::optional<std::string> Fields::text(std::string_view name) const {
  const auto value = checked(record_[name], Kind::text, name);
  return value ? std::optional(value->text()) : std::nullopt;
}

std::optional<std::string> Fields::required_text(std::string_view name) const {
  if (!has(name))
    report_->error(position(name),
                   {"missing_key", fmt::format("{} has no {}", label_, name), fmt::format("add {}", name)});
  return text(name);
}

std::optional<bool> Fields::flag(std::string_view name) const {
  const auto value = checked(record_[name], Kind::flag, name);
  return value ? std::optional(value->flag()) : std::nullopt;
}

std::optional<int> Fields::integer(std::string_view name, int least, int most) const {
  const auto value = checked(record_[name], Kind::number, name);
  if (!value) return std::nullopt;
  const double number = value->number();
  if (number == std::floor(number) && number >= least && number <= most) return static_cast<int>(number);
  refuse(name, "bad_value", number == std::floor(number) ? "which is out of range" : "which is not whole",
         fmt::format("write a whole number from {} to {}", least, most));
  return std::nullopt;
}

std::optional<std::string> Fields::choice(std::string_view name, std::string_view choices) const {
  auto word = text(name);
  if (!word || word->empty()) return std::nullopt;
  const auto words = words_of(choices);
  if (std::ranges::count(words, *word) > 0) return word;
  refuse(name, "bad_value", "which is not among its choices",
         suggestion(*word, words, fmt::format("write one of {}", fmt::join(words, ", "))));
  return std::nullopt;
}

Fields Fields::section(std::string_view name) const {
  return {checked(record_[name], Kind::map, name).value_or(Value().at(position(name))), path(name), *report_};
}

void Fields::expect_among(std::span<const std::string_view> known) const {
  if (!record_.is(Kind::map)) return;
  for (const auto& [key, value] : record_.entries()) {
    if (std::ranges::count(known, key) > 0) continue;
    report_->warning(value.position(), {"unknown_key", fmt::format("{} means nothing there", path(key)),
                                        suggestion(key, known, "remove it")});
  }
}

Value::List Fields::items(std::string_view name, Kind kind) const {
  Value::List found;
  const Value list = record_[name];
  for (const Value& item : flattened({&list, 1})) {
    if (auto value = checked(item.placed_by_default(list.position()), kind, name)) found.push_back(*std::move(value));
  }
  return found;
}

std::vector<Fields> Fields::records(std::string_view name) const {
  std::vector<Fields> found;
  for (const Value& item : items(name, Kind::map))
    found.emplace_back(item, fmt::format("{}[{}]", path(name), found.size()), *report_);
  return found;
}

Value::List Fields::texts(std::string_view name) const { return items(name, Kind::text); }

std::vector<std::string> Fields::strings(std::string_view name, bool (*is_valid)(std::string_view),
                                         std::string_view wanted) const {
  std::vector<std::string> found;
  for (const Value& item : texts(name)) {
    if (is_valid == nullptr || is_valid(item.text())) {
      found.push_back(item.text());
    } else {
      Fields(Value::of_map({{std::string(name), item}}), label_, *report_)
          .refuse(name, "bad_value", "which it cannot hold", fmt::format("write {}", wanted));
    }
  }
  return found;
}

std::map<std::string, std::string> Fields::pairs(std::string_view name) const {
  const Fields inner = section(name);
  std::map<std::string, std::string> found;
  for (const auto& entry : inner.value().entries()) {
    if (auto value = inner.text(entry.first)) found[entry.first] = *std::move(value);
  }
  return found;
}

void Fields::unsupported(std::string_view name, std::string_view why, std::string_view instead) const {
  report_->warning(position(name), {"unsupported", fmt::format("{} is not supported: {}", path(name), why),
                                    fmt::format("{}, or go on without it with up --allow-unsupported",
                                                instead.empty() ? "remove it" : instead)});
}

void Fields::needless(std::string_view name, std::string_view why) const {
  report_->note(position(name),
                {"not_needed", fmt::format("{} has no effect: {}", path(name), why), "nothing to change"});
}

void Fields::refuse(std::string_view name, std::string code, std::string_view complaint, std::string fix) const {
  const Value value = record_[name];
  if (is_placeholder(value.text()) || is_stand_in(value.text())) {
    code = "placeholder";
    complaint = "a placeholder that was never filled in";
  }
  report_->error(
      value.position(),
      {std::move(code), fmt::format("{} is {}, {}", path(name), describe(value), complaint), std::move(fix)});
}

void report_unknown(const Value& unknown, std::string_view path, Report& report) {
  if (unknown.text().empty()) return;
  report.warning(unknown.position(),
                 {"unsupported", fmt::format("{} depends on {}, which neap cannot know", path, unknown.text()),
                  "write the value itself, or go on without it with up --allow-unsupported"});
}

void report_wrong_kind(const Value& value, Kind kind, std::string_view path, Report& report) {
  const bool is_size =
      path.ends_with("_gb") || path.ends_with("_gib") || path.ends_with("disk_size") || path.ends_with(".size");
  if (auto fix = fix_for_size(value.text(), "GiB"); fix && is_size) {
    return report.error(
        value.position(),
        {"wrong_type", fmt::format("{} is {}, but it takes no unit", path, describe(value)), *std::move(fix)});
  }
  const bool unfilled = is_placeholder(value.text());
  report.error(value.position(),
               {unfilled ? "placeholder" : "wrong_type",
                fmt::format("{} is {}, {}", path, describe(value),
                            unfilled ? "a placeholder that was never filled in" : "which is the wrong kind of value"),
                fmt::format("write {}", describe(kind))});
}

}  // namespace neap::formats::toolkit
