#pragma once

#include <functional>

#include "formats/toolkit/syntax.h"
#include "formats/yaml/node.h"

namespace neap::formats::toolkit {

// What the names in an expression mean.
struct Scope {
  std::function<Result<Value>(const std::string& name)> variable;
  std::function<Result<Value>(const std::string& module, const std::string& output)> output;
  std::function<Result<std::string>(const std::string& path)> file;
};

// Turns YAML into values. One serves a whole blueprint, and bounds the time, memory and stack that it may take.
class Evaluator {
 public:
  explicit Evaluator(Report& report) : report_(report) {}

  // What cannot be evaluated is reported, and is unknown in the result.
  Value value_of(const yaml::Node& node, const Scope& scope);

  // False, and reported, once the blueprint has made too much.
  bool spend(std::size_t bytes, Position position);
  // Likewise for a value that is about to be walked.
  bool spend_on(const Value& value) {
    return spend(value.count() * sizeof(Value) + value.text().size(), value.position());
  }
  // Runs `step` one level deeper, if there is room for that.
  Value nested(Position position, const std::function<Value()>& step);

 private:
  class Run;
  Value scalar_value(const yaml::Node& node, const Scope& scope);
  void exhaust(Position position);

  Report& report_;
  std::size_t spent_ = 0;
  int depth_ = 0;
  bool exhausted_ = false;
};

}  // namespace neap::formats::toolkit
