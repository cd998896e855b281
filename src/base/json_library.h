#pragma once

// The one way to include the JSON library, so that every file reads whole numbers alike.

#include <limits>
#include <nlohmann/json.hpp>
#include <stdexcept>
#include <utility>

// The library would cast 1e300, which is undefined, and wrap 2^32 round.
template <std::integral Integer>
  requires(sizeof(Integer) > 1)
struct nlohmann::adl_serializer<Integer> {
  template <class Out>
  static void to_json(Out& out, Integer number) {
    nlohmann::to_json(out, number);
  }
  template <class In>
  static void from_json(const In& in, Integer& number) {
    using Limits = std::numeric_limits<Integer>;
    const auto wide = in.template get<double>();
    const bool fits = in.is_number_unsigned() ? std::in_range<Integer>(in.template get_ref<const std::uint64_t&>())
                      : in.is_number_integer()
                          ? std::in_range<Integer>(in.template get_ref<const std::int64_t&>())
                          : wide >= static_cast<double>(Limits::min()) && wide < static_cast<double>(Limits::max());
    if (!fits) throw std::out_of_range(in.dump() + " is out of range");
    nlohmann::from_json(in, number);
  }
};
