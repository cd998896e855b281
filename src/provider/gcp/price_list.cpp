#include "provider/gcp/price_list.h"

#include <algorithm>

#include "base/text.h"
#include "provider/gce_shapes.h"

namespace neap::provider::gcp {
namespace {

constexpr auto compute_engine = "6F81-5844-456A";
constexpr auto filestore = "D97E-AB26-5D95";
constexpr auto fields =
    "nextPageToken,skus(description,serviceRegions,category/usageType,pricingInfo/"
    "pricingExpression(usageUnit,tieredRates/unitPrice))";

struct Named {
  std::string_view name;
  std::string_view subject;
};

// How their SKUs' subjects start.
constexpr Named storage_subjects[] = {
    {"pd-standard", "storage pd capacity"},
    {"pd-balanced", "balanced pd capacity"},
    {"pd-ssd", "ssd backed pd capacity"},
    {"pd-extreme", "extreme pd capacity"},
    {"hyperdisk-balanced", "hyperdisk balanced capacity"},
    {"local-ssd", "ssd backed local storage"},
    {"filestore-basic-hdd", "filestore capacity basic hdd"},
    {"filestore-basic-ssd", "filestore capacity basic ssd"},
    {"filestore-zonal", "filestore capacity zonal"},
    {"filestore-regional", "filestore capacity regional"},
};

// The types whose SKUs are not named after their family.
constexpr Named family_subjects[] = {
    {"c2-", "compute optimized"}, {"m1-", "memory-optimized"}, {"m3-", "m3 memory-optimized"},
    {"a3-megagpu-", "a3plus"},    {"a3-ultragpu-", "a3ultra"}, {"n1-custom-", "custom"},
    {"custom-", "custom"},
};

// The part of a core that they are charged for.
constexpr std::pair<std::string_view, double> shared_cores[] = {
    {"e2-micro", 0.25}, {"e2-small", 0.5}, {"e2-medium", 1}};

// "Spot Preemptible N2D AMD Instance Core running in Americas" is about "n2d core".
std::string subject_of(std::string_view description) {
  static const auto fillers =
      words_of("spot preemptible predefined instance amd arm nvidia tesla attached to vms running");
  const std::string text = lower_case(description.substr(0, description.find(" in ")));
  auto words = words_of(text);
  std::erase_if(words, [](std::string_view word) { return std::ranges::count(fillers, word) > 0; });
  return fmt::format("{}", fmt::join(words, " "));
}

// The highest of its tiers: the first may be free.
Dollars rate_of(const Value& expression) {
  Dollars highest = 0;
  for (const Value& tier : expression["tieredRates"].items()) {
    const Value& price = tier["unitPrice"];
    highest = std::max(
        highest, static_cast<double>(price["units"].number()) + static_cast<double>(price["nanos"].number()) / 1e9);
  }
  return highest;
}

// One market's, by subject.
class Rates {
 public:
  Rates(const Value::List& skus, const std::string& region, std::string_view usage) {
    for (const Value& sku : skus) {
      if (sku["category"]["usageType"].text() != usage ||
          std::ranges::count(sku["serviceRegions"].items(), region, &Value::text) == 0)
        continue;
      const Value& expression = sku["pricingInfo"].first()["pricingExpression"];
      const Dollars rate =
          rate_of(expression) / (expression["usageUnit"].text().ends_with(".mo") ? hours_in_a_month : 1);
      if (rate <= 0) continue;
      Dollars& highest = hourly_[subject_of(sku["description"].text())];
      highest = std::max(highest, rate);
    }
  }

  std::optional<Dollars> of_storage(const std::string& name) const {
    const auto* const known = std::ranges::find(storage_subjects, name, &Named::name);
    if (known == std::end(storage_subjects)) return std::nullopt;
    // Filestore's go on with the name of their place.
    const auto found =
        name.starts_with("filestore") ? hourly_.lower_bound(known->subject) : hourly_.find(known->subject);
    if (found == hourly_.end() || !found->first.starts_with(known->subject)) return std::nullopt;
    return found->second * hours_in_a_month;
  }

  // "nvidia-tesla-t4", or "t4".
  std::optional<Dollars> of_gpu(std::string model) const {
    if (model.ends_with("h100-mega-80gb"))
      return of("h100 80gb mega gpu") ? of("h100 80gb mega gpu") : of("h100 80gb plus gpu");
    std::ranges::replace(model, '-', ' ');
    return of(subject_of(model) + " gpu");
  }

  std::optional<Dollars> of_machine(const std::string& type) const {
    const auto known = gce_shape(type);
    if (!known || known->estimated || type.ends_with("-ext")) return std::nullopt;
    const Shape& shape = known->shape;
    const auto* const named =
        std::ranges::find_if(family_subjects, [&](const Named& each) { return type.starts_with(each.name); });
    const std::string family =
        named != std::end(family_subjects)
            ? std::string(named->subject)
            : fmt::format("{}{}", split(type, '-')[0], type.contains("-custom-") ? " custom" : "");
    const auto* const shared = std::ranges::find_if(shared_cores, [&](const auto& each) { return each.first == type; });
    const auto core = of(family + " core");
    const auto gib = of(family + " ram");
    const auto gpu = shape.gpus > 0 ? of_gpu(shape.gpu_model) : std::optional(0.0);
    if (!core || !gib || !gpu) return std::nullopt;
    return *core * (shared != std::end(shared_cores) ? shared->second : shape.vcpus) + *gib * shape.memory_mib / 1024 +
           *gpu * shape.gpus;
  }

 private:
  std::optional<Dollars> of(std::string_view subject) const {
    const auto found = hourly_.find(subject);
    return found == hourly_.end() ? std::nullopt : std::optional(found->second);
  }

  std::map<std::string, Dollars, std::less<>> hourly_;
};

void add_machines(const Rates& rates, const PriceTable& wanted, PriceTable& table) {
  for (const auto& [name, none] : wanted) {
    if (const auto price = name.starts_with("nvidia-") ? rates.of_gpu(name) : rates.of_machine(name))
      table[name] = *price;
  }
}

// Compute Engine has tens of thousands, so those of other regions are dropped page by page.
Result<Value::List> skus_of(Api& api, std::string_view service, const std::string& region) {
  Call call{
      .path = fmt::format("services/{}/skus", service), .service = Service::billing, .query = {{"fields", fields}}};
  Value::List skus;
  while (true) {
    const Value page = NEAP_TRY(api.call(call));
    std::ranges::copy_if(page["skus"].items(), std::back_inserter(skus), [&](const Value& sku) {
      return std::ranges::count(sku["serviceRegions"].items(), region, &Value::text) > 0;
    });
    if (page["nextPageToken"].text().empty()) return skus;
    call.query["pageToken"] = page["nextPageToken"].text();
  }
}

}  // namespace

void add_from_skus(const Value::List& skus, const std::string& region, const Prices& wanted, Prices& prices) {
  const Rates on_demand(skus, region, "OnDemand");
  add_machines(on_demand, wanted.on_demand, prices.on_demand);
  add_machines(Rates(skus, region, "Preemptible"), wanted.spot, prices.spot);
  for (const auto& [name, none] : wanted.storage) {
    if (const auto price = on_demand.of_storage(name)) prices.storage[name] = *price;
  }
}

Result<> add_list_prices(Api& api, const std::string& region, const Prices& wanted, Prices& prices) {
  add_from_skus(NEAP_TRY(skus_of(api, compute_engine, region)), region, wanted, prices);
  if (std::ranges::any_of(wanted.storage, [](const auto& each) { return each.first.starts_with("filestore"); }))
    add_from_skus(NEAP_TRY(skus_of(api, filestore, region)), region, wanted, prices);
  return {};
}

}  // namespace neap::provider::gcp
