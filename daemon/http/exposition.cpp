#include "daemon/http/exposition.hpp"

#include <utility>

#include "vendor/text/encoding.hpp"

namespace ibsmd::daemon {
namespace {

// One byte of bad UTF-8 would fail the whole scrape, so only printable ASCII is passed as it is.
void append_label_value(std::string& text, std::string_view value) {
  for (const char character : text::printable(value)) {
    if (character == '"' || character == '\\') text += '\\';
    text += character;
  }
}

}  // namespace

void Exposition::histogram(std::string_view name, std::string_view help, const Histogram& histogram) {
  begin(name, "histogram", help);
  const auto& bounds = Histogram::kBoundsInMicroseconds;
  std::uint64_t count = 0;
  for (std::size_t at = 0; at < histogram.counts.size(); ++at) {
    count += histogram.counts[at];
    const std::string bound = at < bounds.size() ? fmt::to_string(bounds[at] / 1e6) : "+Inf";
    write("_bucket", {{"le", bound}}, fmt::to_string(count));
  }
  write("_sum", {}, fmt::to_string(std::chrono::duration<double>(histogram.sum).count()));
  write("_count", {}, fmt::to_string(count));
}

std::string Exposition::take() { return std::exchange(text_, {}); }

Exposition& Exposition::begin(std::string_view name, std::string_view type, std::string_view help) {
  family_ = fmt::format("ibsmd_{}", name);
  text_ += fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", family_, help, type);
  return *this;
}

Exposition& Exposition::write(std::string_view suffix, Labels labels, std::string_view value) {
  text_.append(family_).append(suffix);
  char separator = '{';
  for (const auto& [label, content] : labels) {
    text_.append(1, std::exchange(separator, ',')).append(label).append("=\"");
    append_label_value(text_, content);
    text_ += '"';
  }
  text_.append(labels.size() == 0 ? " " : "} ").append(value).append("\n");
  return *this;
}

}  // namespace ibsmd::daemon
