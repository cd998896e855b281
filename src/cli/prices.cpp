#include "cli/prices.h"

#include "base/document.h"
#include "cli/locate.h"
#include "net/encoding.h"
#include "spec/costs.h"

namespace neap::cli {
namespace {

constexpr Duration cache_life = 24h;
// In the cache, for a name that the cloud was asked about in vain.
constexpr Dollars not_listed = -1;

template <class Change>
Prices with_each_table(Prices prices, Change change) {
  for (PriceTable* table : {&prices.on_demand, &prices.spot, &prices.storage}) change(*table);
  return prices;
}

Prices listed_in(const Prices& cache, const Prices& wanted) {
  return with_each_table(selection_of(cache, wanted), [](PriceTable& table) {
    std::erase_if(table, [](const auto& each) { return each.second == not_listed; });
  });
}

class PriceCache {
 public:
  explicit PriceCache(provider::Location location) : location_(std::move(location)) {}

  // After a failure, `prices` has what came before it, and older prices for the rest.
  Result<> add(const Prices& wanted, Prices& prices) {
    // Only the cloud's own settings may know the region.
    if (location_.region.empty()) location_.region = NEAP_TRY(open())->location.region;
    const Prices cached = read_document<Prices>(file()).value_or(std::nullopt).value_or(Prices{});
    Prices fresh = std::chrono::abs(now() - cached.as_of) < cache_life ? cached : Prices{.as_of = now()};
    const Prices missing = missing_from(fresh, wanted);
    const Result<> asked = missing.empty() ? Result<>{} : ask(missing, fresh);
    fill_in(prices, listed_in(fresh, wanted));
    if (!asked) fill_in(prices, listed_in(cached, wanted));
    return asked;
  }

 private:
  Path file() const {
    return location_.home / "prices" /
           fmt::format("{}-{}.json", name_of(location_.provider), net::url_encode(location_.region));
  }

  Result<provider::Cluster*> open() {
    if (!cloud_) cloud_ = NEAP_TRY(provider::open_cluster(location_, ClusterName("prices")));
    return &*cloud_;
  }

  Result<> ask(const Prices& missing, Prices& fresh) {
    NEAP_TRY(NEAP_TRY(open())->catalogue->add_prices(missing, fresh));
    fill_in(fresh, with_each_table(missing, [](PriceTable& table) {
              for (auto& [name, price] : table) price = not_listed;
            }));
    // Without a cache, the cloud is only asked again.
    if (make_directory(file().parent_path())) std::ignore = write_atomically(file(), encode(fresh));
    return {};
  }

  provider::Location location_;
  std::optional<provider::Cluster> cloud_;
};

Result<> add_from_cloud(const Spec& spec, const Prices& wanted, Prices& prices) {
  provider::Location location = NEAP_TRY(location_of(spec.provider, spec.aws.region, spec.gcp.project));
  if (spec.provider == ProviderKind::gcp) location.region = spec.gcp.region;
  return PriceCache(std::move(location)).add(wanted, prices);
}

}  // namespace

Prices load_prices(const Spec& spec, const Prices& given, std::vector<Finding>& findings) {
  Prices prices = given;
  const Prices wanted = missing_from(given, wanted_prices(spec));
  if (spec.provider == ProviderKind::local || wanted.empty()) return prices;
  if (const auto added = add_from_cloud(spec, wanted, prices); !added) {
    findings.push_back({.code = "no_prices",
                        .severity = Severity::note,
                        .message = fmt::format("the cloud's current prices cannot be had: {}", added.error().cause),
                        .fix = fmt::format("{}{}give a price file with --prices", added.error().fix,
                                           added.error().fix.empty() ? "" : "; or ")});
  }
  return prices;
}

}  // namespace neap::cli
