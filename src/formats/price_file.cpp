#include "formats/price_file.h"

#include <algorithm>
#include <array>

#include "formats/spelling.h"
#include "formats/yaml/parse.h"
#include "formats/yaml/scalars.h"

namespace neap::formats {
namespace {

constexpr std::array<std::string_view, 3> table_names{"OnDemand", "Spot", "Storage"};
constexpr std::array tables{&Prices::on_demand, &Prices::spot, &Prices::storage};
constexpr auto example = "write a table such as OnDemand: {c5.large: 0.085}";
// Sums of such prices stay finite.
constexpr Dollars highest_price = 1e6;

void read_table(const yaml::Entry& section, PriceTable& table, Report& report) {
  if (section.value.kind != yaml::Kind::map && section.value.kind != yaml::Kind::null) {
    return report.error(section.value.position,
                        {"wrong_type", fmt::format("{} is not a table of 'name: price' lines", section.key), example});
  }
  for (const auto& [name, position, value] : section.value.entries) {
    const auto price = yaml::to_number(value);
    if (price && *price >= 0 && *price <= highest_price) {
      table[name] = *price;
      continue;
    }
    const bool is_text = value.kind == yaml::Kind::scalar;
    report.error(is_text ? value.position : position,
                 {"bad_value",
                  is_text ? fmt::format("the price of {} is '{}'", excerpt(name), excerpt(value.text))
                          : fmt::format("{} has no price", excerpt(name)),
                  "write US dollars from 0 to 1000000 as a plain number, such as 0.085, or remove the line"});
  }
}

void read_tables(const yaml::Node& root, Prices& prices, Report& report) {
  for (const yaml::Entry& section : root.entries) {
    const auto* const name = std::ranges::find(table_names, section.key);
    if (name != table_names.end()) {
      read_table(section, prices.*tables.at(name - table_names.begin()), report);
      continue;
    }
    report.error(section.position, {"unknown_key", fmt::format("a price file has no table {}", excerpt(section.key)),
                                    suggestion(section.key, table_names, "put it under OnDemand, Spot or Storage")});
  }
  if (prices.empty() && !report.has_errors())
    report.error(root.position, {"no_prices", "the file has no price", example});
}

}  // namespace

PriceFile read_price_file(const std::string& path, std::string_view content) {
  Report report(path);
  PriceFile file;
  if (const auto root = yaml::parse(content, report)) read_tables(*root, file.prices, report);
  file.findings = std::move(report).in_file_order();
  return file;
}

}  // namespace neap::formats
