#pragma once

#include <string>
#include <vector>

namespace ibsmd::config {

inline constexpr std::size_t kLargestYamlMiB = 8;
inline constexpr std::size_t kDeepestNesting = 16;
inline constexpr std::size_t kMostAliasedKiB = 1024;
inline constexpr std::size_t kMostMarks =
    500'000;  // of YAML's punctuation: brackets, commas, colons and so on

// A YAML document as it was written: with lines, in order, and with keys that repeat.
struct Element {
  enum class Shape { kNothing, kScalar, kList, kMap };

  Shape shape = Shape::kNothing;
  int line = 0;
  std::string text;
  std::vector<Element> children;  // in a map, keys and values by turns
};

// Throws Error, naming `source`, if `text` is not one YAML document within the limits above.
Element parse_document(const std::string& text, const std::string& source);

}  // namespace ibsmd::config
