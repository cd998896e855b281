#include "provider/aws/price_list.h"

#include <charconv>
#include <cmath>
#include <mutex>

#include "base/parallel.h"
#include "base/text.h"
#include "provider/aws/client/haste.h"
#include "provider/cloud/value.h"

namespace neap::provider::aws {
namespace {

struct Product {
  std::string service;
  std::map<std::string, std::string> attributes;
};

Product instance_product(const std::string& type) {
  return {"AmazonEC2",
          {{"instanceType", type},
           {"operatingSystem", "Linux"},
           {"preInstalledSw", "NA"},
           {"tenancy", "Shared"},
           {"capacitystatus", "Used"}}};
}

// "lustre-scratch", "lustre-ssd-125", "lustre-hdd-12-cache".
std::optional<Product> lustre_product(const std::vector<std::string_view>& words) {
  Product product{"AmazonFSx", {{"fileSystemType", "Lustre"}, {"productFamily", "Storage"}}};
  auto& attributes = product.attributes;
  if (words.size() == 2 && words[1] == "scratch") {
    attributes.insert({{"deploymentOption", "Single-AZ"}, {"storageType", "SSD"}});
    return product;
  }
  if (words.size() < 3) return std::nullopt;
  attributes["deploymentOption"] = "Persistent";
  attributes["storageType"] = words[1] == "hdd" ? "HDD" : "SSD";
  attributes["throughputCapacity"] = words[2];
  if (words[1] == "hdd") attributes["cacheType"] = words.back() == "cache" ? "SSD" : "N/A";
  return product;
}

std::optional<Product> storage_product(const std::string& name) {
  const auto words = split(name, '-');
  if (words[0] == "lustre") return lustre_product(words);
  if (name == "efs") return Product{"AmazonEFS", {{"productFamily", "Storage"}, {"storageClass", "General Purpose"}}};
  if (name == "efs-throughput") return Product{"AmazonEFS", {{"productFamily", "Provisioned Throughput"}}};
  const auto* const family = words.size() == 1    ? "Storage"
                             : words[1] == "iops" ? "System Operation"
                                                  : "Provisioned Throughput";
  return Product{"AmazonEC2", {{"productFamily", family}, {"volumeApiName", std::string(words[0])}}};
}

// AWS lists as free what is paid for in another way, such as a Capacity Block's hour.
void raise_to(std::optional<Dollars>& highest, std::string_view text, double factor = 1) {
  Dollars price = 0;
  std::from_chars(text.data(), text.data() + text.size(), price);
  if (std::isfinite(price) && price * factor > highest.value_or(0)) highest = price * factor;
}

// The highest, if there are several tiers or products.
Result<std::optional<Dollars>> price_of(Api& api, Product product) {
  product.attributes["regionCode"] = api.region();
  Value::List filters;
  for (const auto& [field, value] : product.attributes)
    filters.push_back(object({{"Type", "TERM_MATCH"}, {"Field", field}, {"Value", value}}));
  std::optional<Dollars> highest;
  std::string token;
  do {
    const Value request = object({{"ServiceCode", product.service}, {"Filters", filters}, {"NextToken", token}});
    const auto page = Value::parse(NEAP_TRY(api.call_json(ApiService::pricing, "GetProducts", request.dump())));
    if (!page) return fail("bad_reply", "AWS's price list is not JSON", "check any proxy, then try again");
    for (const Value& text : (*page)["PriceList"].items()) {
      const Value offer = Value::parse(text.text()).value_or(Value());
      for (const auto& [code, term] : offer["terms"]["OnDemand"].members()) {
        for (const auto& [id, tier] : term["priceDimensions"].members())
          raise_to(highest, tier["pricePerUnit"]["USD"].text(),
                   tier["unit"].text().starts_with("GiBps") ? 1.0 / 1024 : 1);
      }
    }
    token = (*page)["NextToken"].text();
  } while (!token.empty());
  return highest;
}

Result<std::optional<Dollars>> spot_price_of(Api& api, const std::string& type) {
  std::optional<Dollars> highest;
  // From now on, it gives each zone's latest price alone.
  const Parameters parameters{
      {"InstanceType.1", type}, {"ProductDescription.1", "Linux/UNIX"}, {"StartTime", format_time(now())}};
  for (const Xml& zone :
       NEAP_TRY(api.call_for_all(ApiService::ec2, "DescribeSpotPriceHistory", parameters, "spotPriceHistorySet")))
    raise_to(highest, zone["spotPrice"].text);
  return highest;
}

}  // namespace

Result<> add_list_prices(const Site& site, const Prices& wanted, Prices& prices) {
  Api& api = *site.api;
  if (api.partition() != "aws")
    return fail("no_price_list", fmt::format("AWS serves no prices in dollars for {}", api.region()));
  struct Question {
    PriceTable* table;
    std::string name;
    std::optional<Product> product;  // none for Spot
  };
  std::vector<Question> questions;
  for (const auto& [type, none] : wanted.on_demand)
    questions.push_back({&prices.on_demand, type, instance_product(type)});
  for (const auto& [type, none] : wanted.spot) questions.push_back({&prices.spot, type});
  for (const auto& [name, none] : wanted.storage) {
    if (auto product = storage_product(name)) questions.push_back({&prices.storage, name, std::move(product)});
  }
  std::mutex mutex;
  return for_each_in_parallel(questions.size(), [&](std::size_t i) -> Result<> {
    const client::Haste haste;
    const Question& question = questions[i];
    const auto price =
        NEAP_TRY(question.product ? price_of(api, *question.product) : spot_price_of(api, question.name));
    const std::scoped_lock lock(mutex);
    if (price) (*question.table)[question.name] = *price;
    return {};
  });
}

}  // namespace neap::provider::aws
