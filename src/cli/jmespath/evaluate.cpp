#include <algorithm>

#include "cli/jmespath/jmespath.h"

namespace neap::cli::jmespath {
namespace {

bool is_true(const Value& value) {
  if (value.is_boolean()) return value.get<bool>();
  return value.is_string() ? !value.get_ref<const std::string&>().empty() : !value.empty();
}

Result<Value> slice_of(const Value& list, const Value& bounds) {
  const auto size = static_cast<std::int64_t>(list.size());
  const std::int64_t step = bounds[2].is_null() ? 1 : bounds[2].get<std::int64_t>();
  if (step == 0) return bad_query("a slice's step is 0");
  const std::int64_t least = step > 0 ? 0 : -1;
  const auto bound = [&](const Value& given, bool is_low) {
    if (given.is_null()) return is_low ? least : least + size;
    const auto index = given.get<std::int64_t>();
    return std::clamp(index < 0 ? index + size : index, least, least + size);
  };
  Value items = Value::array();
  const std::int64_t stop = bound(bounds[1], step < 0);
  for (std::int64_t i = bound(bounds[0], step > 0); step > 0 ? i < stop : i > stop; i += step) items.push_back(list[i]);
  return items;
}

Result<Value> compare(std::string_view by, const Value& a, const Value& b) {
  if (by == "==" || by == "!=") return Value(are_equal(a, b) == (by == "=="));
  // Python orders strings too, and scripts compare times that way.
  const auto has_an_order = [](const Value& value) { return value.is_number() || value.is_string(); };
  if (!has_an_order(a) || !has_an_order(b)) return Value();
  if (a.is_string() != b.is_string()) return bad_query(fmt::format("{} compares a string with a number", by));
  return Value(by == "<" ? a < b : by == ">" ? b < a : by == "<=" ? !(b < a) : !(a < b));
}

// The forms that take a list apart.
Result<Value> evaluate_on_list(const Node& node, const Value& list) {
  if (!list.is_array()) return Value();
  if (node.form == Node::Form::slice) return slice_of(list, node.value);
  if (node.form == Node::Form::index) {
    const auto size = static_cast<std::int64_t>(list.size());
    const auto index = node.value.get<std::int64_t>();
    return index >= size || index < -size ? Value() : list[index < 0 ? index + size : index];
  }
  Value items = Value::array();
  for (const Value& item : list) {
    if (node.form == Node::Form::projection) {
      if (Value result = NEAP_TRY(evaluate(node.parts[1], item)); !result.is_null()) items.push_back(std::move(result));
    } else if (node.form == Node::Form::filter) {
      if (is_true(NEAP_TRY(evaluate(node.parts[0], item)))) items.push_back(item);
    } else if (item.is_array()) {
      items.insert(items.end(), item.begin(), item.end());
    } else {
      items.push_back(item);
    }
  }
  return items;
}

Result<Value> select_parts(const Node& node, const Value& current) {
  if (current.is_null()) return Value();
  Value selected = node.form == Node::Form::list ? Value::array() : Value::object();
  for (std::size_t i = 0; i < node.parts.size(); ++i) {
    Value part = NEAP_TRY(evaluate(node.parts[i], current));
    (selected.is_array() ? selected[i] : selected[node.value[i].get<std::string>()]) = std::move(part);
  }
  return selected;
}

}  // namespace

bool are_equal(const Value& a, const Value& b) {
  if (!a.is_structured() || a.type() != b.type() || a.size() != b.size()) return !a.is_structured() && a == b;
  if (a.is_array()) return std::equal(a.begin(), a.end(), b.begin(), are_equal);
  for (auto member = a.begin(); member != a.end(); ++member) {
    if (!b.contains(member.key()) || !are_equal(member.value(), b[member.key()])) return false;
  }
  return true;
}

Result<Value> evaluate(const Node& node, const Value& current) {
  using Form = Node::Form;
  const auto part = [&](std::size_t which) { return evaluate(node.parts[which], current); };
  switch (node.form) {
    case Form::current: return current;
    case Form::literal: return node.value;
    case Form::field: return current.contains(node.name) ? current[node.name] : Value();
    case Form::chain: return evaluate(node.parts[1], NEAP_TRY(part(0)));
    case Form::projection: return evaluate_on_list(node, NEAP_TRY(part(0)));
    case Form::index:
    case Form::slice:
    case Form::flatten:
    case Form::filter: return evaluate_on_list(node, current);
    case Form::values: {
      if (!current.is_object()) return Value();
      Value items = Value::array();
      for (const Value& item : current) items.push_back(item);
      return items;
    }
    case Form::either:
    case Form::both: {
      Value left = NEAP_TRY(part(0));
      if (is_true(left) == (node.form == Form::either)) return left;
      return part(1);
    }
    case Form::negation: return Value(!is_true(NEAP_TRY(part(0))));
    case Form::comparison: {
      const Value left = NEAP_TRY(part(0));
      return compare(node.name, left, NEAP_TRY(part(1)));
    }
    case Form::list:
    case Form::object: return select_parts(node, current);
    case Form::call: return call_function(node, current);
    case Form::reference:
      return bad_query("an expression with & can only be the argument of a function that takes one");
  }
  std::unreachable();
}

}  // namespace neap::cli::jmespath
