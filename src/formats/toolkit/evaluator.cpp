#include "formats/toolkit/evaluator.h"

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "formats/spelling.h"
#include "formats/toolkit/functions.h"
#include "formats/yaml/scalars.h"

namespace neap::formats::toolkit {
namespace {

using Form = Expression::Form;

constexpr std::size_t most_spent = std::size_t{96} << 20;
constexpr int deepest_evaluation = 200;
constexpr std::string_view escape_fix = "if it is meant for a shell, write \\$( for $(";

// The Toolkit reads YAML 1.2, where yes, no and 1:30 are text.
std::optional<Value> typed_scalar(const yaml::Node& node) {
  if (!node.bare) return std::nullopt;
  if (equal_ignoring_case(node.text, "true")) return Value::of_flag(true);
  if (equal_ignoring_case(node.text, "false")) return Value::of_flag(false);
  const auto number = node.text.contains(':') ? std::nullopt : yaml::to_number(node);
  if (number && std::abs(*number) < 0x1p53) return Value::of_number(*number);
  return std::nullopt;
}

}  // namespace

// One string's expression.
class Evaluator::Run {
 public:
  Run(Evaluator& owner, const Scope& scope, const yaml::Node& node, Dialect dialect)
      : owner_(owner), scope_(scope), node_(node), dialect_(dialect) {}

  // The innermost part that failed.
  std::size_t failed_at() const { return failed_at_.value_or(0); }

  Result<Value> evaluate(const Expression& expression) {
    Result<Value> result = too_large();
    if (owner_.spend(sizeof(Value), node_.position) && owner_.depth_ < deepest_evaluation) {
      ++owner_.depth_;
      result = dispatch(expression);
      --owner_.depth_;
    }
    if (result && (result->weight() > heaviest_value || result->depth() > deepest_expression)) result = too_large();
    if (result) return result->placed_by_default(node_.position);
    if (result.error().code == "unsupported") return unimplemented(result.error().cause, expression.offset);
    if (!failed_at_) failed_at_ = expression.offset;
    return result;
  }

  Value unimplemented(const std::string& what, std::size_t offset) {
    owner_.report_.warning(yaml::position_in(node_, offset),
                           {"unsupported", fmt::format("neap does not implement {}", what),
                            "write the value itself, or go on without it with up --allow-unsupported"});
    return Value::unknown(what);
  }

 private:
  Result<Value> dispatch(const Expression& expression) {
    switch (expression.form) {
      case Form::literal: return expression.value;
      case Form::name:
      case Form::index: return look_up(expression);
      case Form::splat: return splat(expression);
      case Form::call: return call(expression);
      case Form::operation: return operate(expression.name, NEAP_TRY(paid_for(expression.parts)));
      case Form::conditional: return choose(expression);
      case Form::list: return Value::of_list(NEAP_TRY(evaluate_all(expression.parts)));
      case Form::map: return make_map(expression);
      case Form::list_for:
      case Form::map_for: return loop(expression);
      case Form::text: return join(expression);
    }
    std::unreachable();
  }

  Result<Value::List> evaluate_all(const std::vector<Expression>& parts) {
    Value::List values;
    for (const Expression& part : parts) values.push_back(NEAP_TRY(evaluate(part)));
    return values;
  }

  // For what will be walked or copied whole.
  Result<Value> pay(Value value) {
    if (value.weight() > heaviest_value || !owner_.spend(value.weight(), node_.position)) return too_large();
    return value;
  }

  Result<Value::List> paid_for(const std::vector<Expression>& parts) {
    return NEAP_TRY(pay(Value::of_list(NEAP_TRY(evaluate_all(parts))))).items();
  }

  Result<Value> evaluate_as(const Expression& expression, Kind kind) {
    return require(NEAP_TRY(evaluate(expression)), kind);
  }

  // A reference such as vars.a, followed by any number of keys.
  Result<Value> look_up(const Expression& expression) {
    const Expression* root = &expression;
    std::vector<const Expression*> keys;
    for (; root->form == Form::index; root = root->parts.data()) keys.push_back(&root->parts[1]);
    const auto next_key = [&]() -> Result<Value> {
      const Expression* key = keys.back();
      keys.pop_back();
      return evaluate(*key);
    };
    const auto next_name = [&]() -> Result<std::string> {
      if (!keys.empty()) return NEAP_TRY(require(NEAP_TRY(next_key()), Kind::text)).text();
      return bad_expression(fmt::format("{} is neither vars.NAME nor MODULE.OUTPUT", excerpt(root->name)),
                            fmt::format("complete the reference; {}", escape_fix));
    };
    auto found = root->form == Form::name ? resolve(root->name, next_name) : evaluate(*root);
    if (!found && !failed_at_) failed_at_ = root->offset;
    while (found && !keys.empty()) found = element_of(*found, NEAP_TRY(next_key()));
    return found;
  }

  Result<Value> resolve(const std::string& name, const std::function<Result<std::string>()>& next_name) {
    const auto innermost =
        std::find_if(locals_.rbegin(), locals_.rend(), [&](const auto& each) { return each.first == name; });
    if (innermost != locals_.rend()) return innermost->second;
    if (name == (dialect_ == Dialect::blueprint ? "vars" : "var")) return scope_.variable(NEAP_TRY(next_name()));
    if (dialect_ == Dialect::blueprint) return scope_.output(name, NEAP_TRY(next_name()));
    if (name != "module") return fail("unsupported", fmt::format("Terraform's '{}'", excerpt(name)));
    const std::string module = NEAP_TRY(next_name());
    return scope_.output(module, NEAP_TRY(next_name()));
  }

  // The locals are put back even after a failure, which try() may survive.
  template <class Body>
  Result<> with_each(const Value& collection, const Expression& loop, Body body) {
    const auto visit = [&](const Value& key, const Value& value) {
      locals_.emplace_back(loop.key_name, key);
      locals_.emplace_back(loop.name, value);
      Result<> done = body();
      locals_.resize(locals_.size() - 2);
      return done;
    };
    double index = 0;
    for (const Value& item : collection.items()) NEAP_TRY(visit(Value::of_number(index++), item));
    for (const auto& [key, value] : collection.entries()) NEAP_TRY(visit(NEAP_TRY(pay(Value::of_text(key))), value));
    return {};
  }

  Result<Value> splat(const Expression& expression) {
    Value subject = NEAP_TRY(evaluate(expression.parts[0]));
    if (subject.is(Kind::unknown)) return subject;
    if (!subject.is(Kind::list)) subject = Value::of_list(Value::List(subject.is(Kind::null) ? 0 : 1, subject));
    Value::List results;
    NEAP_TRY(with_each(subject, expression, [&]() -> Result<> {
      results.push_back(NEAP_TRY(evaluate(expression.parts[1])));
      return {};
    }));
    return Value::of_list(std::move(results));
  }

  Result<Value> loop(const Expression& expression) {
    Value collection = NEAP_TRY(evaluate(expression.parts[0]));
    if (collection.is(Kind::unknown)) return collection;
    if (!collection.is(Kind::map)) NEAP_TRY(require(collection, Kind::list));
    std::map<std::string, Value::List> by_key;
    std::optional<Value> unknown;
    NEAP_TRY(with_each(collection, expression, [&]() -> Result<> {
      const Value wanted = NEAP_TRY(evaluate_as(expression.parts[1], Kind::flag));
      if (wanted.is(Kind::unknown)) unknown = wanted;
      if (!wanted.flag()) return {};
      Value key;
      if (expression.form == Form::map_for) key = NEAP_TRY(pay(NEAP_TRY(evaluate_as(expression.parts[3], Kind::text))));
      if (key.is(Kind::unknown)) unknown = key;
      by_key[key.text()].push_back(NEAP_TRY(evaluate(expression.parts[2])));
      return {};
    }));
    if (unknown) return *unknown;
    if (expression.form == Form::list_for) return Value::of_list(std::move(by_key[""]));
    Value::Map entries;
    for (auto& [key, values] : by_key) {
      if (values.size() > 1 && !expression.expands)
        return bad_expression(fmt::format("the key {} comes twice", excerpt(key)), "put ... after the value");
      entries[key] = expression.expands ? Value::of_list(std::move(values)) : values[0];
    }
    return Value::of_map(std::move(entries));
  }

  Result<Value> choose(const Expression& expression) {
    const Value condition = NEAP_TRY(evaluate_as(expression.parts[0], Kind::flag));
    return condition.is(Kind::unknown) ? condition : evaluate(expression.parts[condition.flag() ? 1 : 2]);
  }

  Result<Value> make_map(const Expression& expression) {
    Value::Map entries;
    for (std::size_t i = 0; i < expression.parts.size(); i += 2) {
      Value key = NEAP_TRY(pay(NEAP_TRY(evaluate_as(expression.parts[i], Kind::text))));
      if (key.is(Kind::unknown)) return key;
      entries[key.text()] = NEAP_TRY(evaluate(expression.parts[i + 1]));
    }
    return Value::of_map(std::move(entries));
  }

  Result<Value> join(const Expression& expression) {
    std::string text;
    std::optional<Value> unknown;
    for (const Value& part : NEAP_TRY(paid_for(expression.parts))) {
      const Value piece = NEAP_TRY(require(part, Kind::text));
      if (piece.is(Kind::unknown)) unknown = piece.at(node_.position);
      text += piece.text();
    }
    return unknown.value_or(Value::of_text(std::move(text)));
  }

  Result<Value> first_that_works(const std::vector<Expression>& attempts) {
    Result<Value> result = bad_expression("try() and can() need an argument");
    for (const Expression& attempt : attempts) {
      failed_at_.reset();
      result = evaluate(attempt);
      if (result || result.error().code != "bad_expression") break;
    }
    return result;
  }

  Result<Value> read_file(const Value::List& arguments) {
    if (arguments.size() != 1) return bad_expression("file() takes one path");
    Value path = NEAP_TRY(require(arguments[0], Kind::text));
    if (path.is(Kind::unknown)) return path;
    if (auto content = scope_.file(path.text())) return pay(Value::of_text(*std::move(content)));
    return Value::unknown(fmt::format("the file {} (it cannot be read)", excerpt(path.text())));
  }

  Result<Value> call(const Expression& expression) {
    const std::string& name = expression.name;
    if (name == "try") return first_that_works(expression.parts);
    if (name == "can") {
      auto tried = first_that_works(expression.parts);
      if (tried ? tried->is(Kind::unknown) : tried.error().code != "bad_expression") return tried;
      failed_at_.reset();
      return Value::of_flag(tried.has_value());
    }
    Value::List arguments = NEAP_TRY(paid_for(expression.parts));
    if (expression.expands) {
      Value last = NEAP_TRY(require(arguments.back(), Kind::list));
      if (last.is(Kind::unknown)) return last;
      arguments.pop_back();
      arguments.insert(arguments.end(), last.items().begin(), last.items().end());
    }
    if (name == "file") return read_file(arguments);
    const auto names = function_names();
    if (std::ranges::count(names, name) > 0) return pay(NEAP_TRY(call_function(name, std::move(arguments))));
    const auto meant = closest_word(name, names);
    return fail("unsupported", fmt::format("the function {}(){}", excerpt(name),
                                           meant ? fmt::format(" (did you mean {}?)", *meant) : ""));
  }

  Evaluator& owner_;
  const Scope& scope_;
  const yaml::Node& node_;
  Dialect dialect_;
  std::vector<std::pair<std::string, Value>> locals_;
  std::optional<std::size_t> failed_at_;
};

void Evaluator::exhaust(Position position) {
  if (!std::exchange(exhausted_, true)) report_.error(position, too_large().error());
}

bool Evaluator::spend(std::size_t bytes, Position position) {
  spent_ += bytes;
  if (spent_ > most_spent) exhaust(position);
  return !exhausted_;
}

Value Evaluator::nested(Position position, const std::function<Value()>& step) {
  if (depth_ >= deepest_evaluation) exhaust(position);
  if (exhausted_) return Value::refused();
  ++depth_;
  Value value = step();
  --depth_;
  return value;
}

Value Evaluator::scalar_value(const yaml::Node& node, const Scope& scope) {
  if (const auto typed = typed_scalar(node)) return *typed;
  const auto parsed = parse_template(node.text);
  Run run(*this, scope, node, parsed ? parsed->dialect : Dialect::blueprint);
  if (!parsed) {
    const SyntaxError& error = parsed.error();
    if (error.is_valid_hcl) return run.unimplemented("this expression: " + error.cause, error.offset);
    report_.error(yaml::position_in(node, error.offset),
                  {"bad_expression", "this is not an expression: " + error.cause,
                   fmt::format("write $(vars.NAME) or $(MODULE.OUTPUT); {}", escape_fix)});
    return Value::refused();
  }
  const auto value = run.evaluate(parsed->expression);
  if (value) return *value;
  if (value.error() == too_large().error()) {
    exhaust(node.position);
  } else {
    report_.error(yaml::position_in(node, run.failed_at()), value.error());
  }
  return Value::refused();
}

Value Evaluator::value_of(const yaml::Node& node, const Scope& scope) {
  const auto step = [&] {
    if (node.kind == yaml::Kind::null) return Value();
    if (node.kind == yaml::Kind::scalar) return scalar_value(node, scope);
    Value::List items;
    for (const auto& item : node.items) items.push_back(value_of(item, scope));
    Value::Map entries;
    for (const auto& entry : node.entries) entries[entry.key] = value_of(entry.value, scope);
    const Value made = node.kind == yaml::Kind::list ? Value::of_list(items) : Value::of_map(std::move(entries));
    if (made.weight() > 4 * heaviest_value) exhaust(node.position);
    return exhausted_ ? Value::refused() : made;
  };
  const Value value = nested(node.position, step);
  // A finding about an unknown belongs where it is used.
  return value.is(Kind::unknown) ? value.at(node.position) : value.placed_by_default(node.position);
}

}  // namespace neap::formats::toolkit
