#pragma once

#include <initializer_list>
#include <string>
#include <string_view>

#include <fmt/format.h>

#include "vendor/histogram.hpp"

namespace ibsmd::daemon {

// Writes Prometheus's text format.
class Exposition {
 public:
  using Labels = std::initializer_list<std::pair<std::string_view, std::string_view>>;

  // Each begins a family, to which the samples after it belong. `name` lacks the common prefix.
  Exposition& gauge(std::string_view name, std::string_view help) { return begin(name, "gauge", help); }
  Exposition& counter(std::string_view name, std::string_view help) { return begin(name, "counter", help); }
  // The values of labels may hold any bytes.
  Exposition& sample(std::uint64_t value, Labels labels = {}) {
    return write("", labels, fmt::to_string(value));
  }

  void histogram(std::string_view name, std::string_view help, const Histogram& histogram);

  std::size_t size() const { return text_.size(); }
  // What has been written since the last call. The family goes on.
  std::string take();

 private:
  Exposition& begin(std::string_view name, std::string_view type, std::string_view help);
  Exposition& write(std::string_view suffix, Labels labels, std::string_view value);

  std::string family_;
  std::string text_;
};

}  // namespace ibsmd::daemon
