#pragma once

// The expressions in a blueprint's strings, which are HCL's.

#include <expected>

#include "formats/toolkit/value.h"

namespace neap::formats::toolkit {

inline constexpr int deepest_expression = 64;
inline constexpr std::size_t most_expression_parts = 100'000;

struct Expression {
  enum class Form {
    literal,
    name,
    index,        // of [0] by [1], also written a.b
    splat,        // [1] for each item of [0], which it calls ""
    call,         // of `name`
    operation,    // `name` on one or two parts
    conditional,  // if, then, else
    list,
    map,       // keys and values in turn
    list_for,  // collection, condition, value
    map_for,   // collection, condition, value, key
    text,      // pieces to join
  };

  Form form = Form::literal;
  std::size_t offset = 0;  // in the string
  Value value;
  std::string name;  // of a `for`: that of the value
  std::string key_name;
  bool expands = false;  // a call's last argument, or a `for`'s value, is followed by ...
  std::vector<Expression> parts;
};

// $(vars.a) and $(m.b), or Terraform's own ((var.a)) and ((module.m.b)).
enum class Dialect { blueprint, terraform };

struct Template {
  Expression expression;
  Dialect dialect = Dialect::blueprint;
};

struct SyntaxError {
  std::size_t offset = 0;
  std::string cause;
  bool is_valid_hcl = false;  // of a kind that neap does not read
};

// A string without an expression gives a literal, with its escapes removed.
std::expected<Template, SyntaxError> parse_template(std::string_view text);

}  // namespace neap::formats::toolkit
