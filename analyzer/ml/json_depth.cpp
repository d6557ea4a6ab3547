#include "analyzer/ml/json_depth.h"

#include <algorithm>
#include <nlohmann/json.hpp>

namespace tare {
namespace {

// The parser's other way to learn the depth, a callback, takes quadratic time in long lists.
class DepthCounter final : public nlohmann::json::json_sax_t {
 public:
  explicit DepthCounter(unsigned most) : most_(most) {}

  unsigned deepest() const { return deepest_; }

  bool start_object(size_t /*size*/) override { return enter(); }
  bool start_array(size_t /*size*/) override { return enter(); }
  bool end_object() override { return leave(); }
  bool end_array() override { return leave(); }

  bool null() override { return true; }
  bool boolean(bool /*value*/) override { return true; }
  bool number_integer(number_integer_t /*value*/) override { return true; }
  bool number_unsigned(number_unsigned_t /*value*/) override { return true; }
  bool number_float(number_float_t /*value*/, const string_t& /*text*/) override { return true; }
  bool string(string_t& /*value*/) override { return true; }
  bool binary(binary_t& /*value*/) override { return true; }
  bool key(string_t& /*name*/) override { return true; }
  bool parse_error(size_t /*position*/, const std::string& /*token*/,
                   const nlohmann::json::exception& /*error*/) override {
    return false;
  }

 private:
  bool enter() {
    deepest_ = std::max(deepest_, ++depth_);
    return depth_ <= most_;
  }
  bool leave() { return depth_-- != 0; }

  unsigned most_;
  unsigned depth_ = 0;
  unsigned deepest_ = 0;
};

}  // namespace

unsigned json_depth(std::string_view text, unsigned most) {
  DepthCounter counter(most);
  nlohmann::json::sax_parse(text, &counter);
  return counter.deepest();
}

void check_json_depth(std::string_view text, const Limits& limits) {
  check_model_depth(json_depth(text, limits.model_depth), limits);
}

}  // namespace tare
