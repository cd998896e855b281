#pragma once

// Terraform's functions and operators, as far as neap has them.

#include "formats/toolkit/value.h"

namespace neap::formats::toolkit {

// No single value may grow beyond this.
inline constexpr std::size_t heaviest_value = std::size_t{16} << 20;

std::vector<std::string_view> function_names();

// `name` is among function_names(). An argument that it needs and that is unknown makes the result unknown.
Result<Value> call_function(std::string_view name, Value::List arguments);

// One operand for - and !, else two.
Result<Value> operate(std::string_view sign, const Value::List& operands);
// a[key], or a.key.
Result<Value> element_of(const Value& collection, const Value& key);
// It may be unknown, but is not null.
Result<Value> require(const Value& value, Kind kind);

Failure bad_expression(std::string cause, std::string fix = "correct the expression");
Failure too_large();

}  // namespace neap::formats::toolkit
