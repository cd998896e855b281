#pragma once

// JMESPath (jmespath.org), whole. Where the specification leaves a choice, it is that of Python's library, which
// pcluster uses.

#include "base/error.h"
#include "base/json_library.h"

namespace neap::cli::jmespath {

// Members keep their order.
using Value = nlohmann::ordered_json;

struct Node {
  enum class Form {
    current,
    literal,     // value
    field,       // name
    index,       // value
    slice,       // value: start, stop and step, each maybe null
    chain,       // the second part, of the first one's result
    projection,  // the second part, of each item of the first one's list
    values,      // of the current object, as a list
    flatten,     // of the current list
    filter,      // the items of the current list for which its part is true
    either,
    both,
    negation,
    comparison,  // name is the operator
    list,
    object,  // value holds the keys
    call,    // name
    reference,
  };
  Form form = Form::current;
  std::vector<Node> parts;
  std::string name;
  Value value;
};

Result<Node> parse(std::string_view expression);
Result<Value> evaluate(const Node& node, const Value& current);
// The parts of `call` are its arguments.
Result<Value> call_function(const Node& call, const Value& current);

// Objects are equal whatever the order of their members.
bool are_equal(const Value& a, const Value& b);
Failure bad_query(std::string cause);

}  // namespace neap::cli::jmespath
