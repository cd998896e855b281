#include "formats/parallelcluster/rules.h"

#include "formats/parallelcluster/values.h"

namespace neap::formats::parallelcluster {
namespace {

Position position_of(const Setting& setting) {
  const bool is_scalar = setting.is_set() && setting.node().kind == yaml::Kind::scalar;
  return is_scalar ? setting.value_position() : setting.position();
}

}  // namespace

void Rules::own_limit(std::string_view rule, const Setting& setting, std::string_view what,
                      std::string_view remedy) const {
  report_.warning(position_of(setting),
                  parallelcluster_limit(fmt::format("{} {}", setting.path(), what), remedy, rule));
}

void Rules::aws_limit(std::string_view rule, const Setting& setting, std::string_view what, std::string remedy) const {
  report_.warning(position_of(setting), {"aws_limit",
                                         fmt::format("{} {}, which AWS refuses{}", setting.path(), what,
                                                     rule.empty() ? "" : fmt::format(" ({}Validator)", rule)),
                                         std::move(remedy)});
}

void Rules::advise(std::string_view rule, const Setting& setting, std::string_view what, std::string remedy) const {
  report_.warning(position_of(setting),
                  {"advice", fmt::format("{} {} ({}Validator)", setting.path(), what, rule), std::move(remedy)});
}

}  // namespace neap::formats::parallelcluster
