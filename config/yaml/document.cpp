#include "config/yaml/document.hpp"

#include <algorithm>
#include <map>
#include <sstream>
#include <utility>

#include <fmt/core.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include "config/mistake.hpp"
#include "vendor/text/encoding.hpp"

namespace ibsmd::config {
namespace {

using YAML::anchor_t;
using YAML::Mark;
using Shape = Element::Shape;

std::size_t bytes_in(const Element& element) {
  std::size_t bytes = sizeof element + element.text.size();
  for (const Element& child : element.children) bytes += bytes_in(child);
  return bytes;
}

// yaml-cpp may scan a whole file before it gives the first event, at a cost of some 250 bytes for each token.
// Every token starts or ends at one of these marks, so their count bounds that.
void expect_few_marks(std::string_view text, const std::string& source) {
  constexpr std::string_view kMarks = "[]{},:-?&*!#%\"'";
  const auto marks =
      std::ranges::count_if(text, [&](char letter) { return kMarks.find(letter) != kMarks.npos; });
  if (static_cast<std::size_t>(marks) <= kMostMarks) return;
  throw Error(source, 0,
              fmt::format("has more than the limit of {} brackets, commas, colons and other marks of YAML; "
                          "check the path, or use ranges and patterns",
                          kMostMarks));
}

// yaml-cpp's own tree builder has no limits to set.
class Builder final : public YAML::EventHandler {
 public:
  explicit Builder(std::string source) : source_(std::move(source)) {}

  Element take_root() { return std::move(root_); }

  void OnDocumentStart(const Mark& mark) override {
    if (std::exchange(started_, true))
      refuse(mark, "a second YAML document starts here; remove it or merge the two");
  }
  void OnDocumentEnd() override {}

  void OnNull(const Mark& mark, anchor_t anchor) override { add({Shape::kNothing, mark.line + 1}, anchor); }
  void OnScalar(const Mark& mark, const std::string& tag, anchor_t anchor, const std::string& text) override {
    expect_no_custom_tag(mark, tag);
    add({Shape::kScalar, mark.line + 1, text}, anchor);
  }

  void OnAlias(const Mark& mark, anchor_t anchor) override {
    const auto found = anchored_.find(anchor);
    if (found == anchored_.end())
      refuse(mark, "this alias stands inside its own anchor; write the value out");
    aliased_bytes_ += bytes_in(found->second);
    if (aliased_bytes_ > kMostAliasedKiB << 10) {
      refuse(mark, fmt::format("aliases repeat more than the limit of {} KiB; use fewer", kMostAliasedKiB));
    }
    Element copy = found->second;
    copy.line = mark.line + 1;
    add(std::move(copy), YAML::NullAnchor);
  }

  void OnSequenceStart(const Mark& mark, const std::string& tag, anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open(Shape::kList, mark, tag, anchor);
  }
  void OnSequenceEnd() override { close(); }
  void OnMapStart(const Mark& mark, const std::string& tag, anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open(Shape::kMap, mark, tag, anchor);
  }
  void OnMapEnd() override { close(); }

 private:
  [[noreturn]] void refuse(const Mark& mark, std::string message) const {
    throw Error(source_, mark.line + 1, std::move(message));
  }

  // Left out, a tag such as !include or !not would turn what follows it into something else.
  void expect_no_custom_tag(const Mark& mark, const std::string& tag) const {
    if (tag.size() > 1 && tag.starts_with('!'))
      refuse(mark, fmt::format("the tag {} has no meaning here; write the value out", name_excerpt(tag)));
  }

  void open(Shape shape, const Mark& mark, const std::string& tag, anchor_t anchor) {
    expect_no_custom_tag(mark, tag);
    if (open_.size() == kDeepestNesting) {
      refuse(mark, fmt::format("nesting goes past the limit of {} levels; check the brackets and indentation",
                               kDeepestNesting));
    }
    open_.emplace_back(Element{shape, mark.line + 1}, anchor);
  }

  void close() {
    auto [element, anchor] = std::move(open_.back());
    open_.pop_back();
    add(std::move(element), anchor);
  }

  void add(Element element, anchor_t anchor) {
    if (anchor != YAML::NullAnchor) anchored_[anchor] = element;
    (open_.empty() ? root_ : open_.back().first.children.emplace_back()) = std::move(element);
  }

  std::string source_;
  Element root_;
  std::vector<std::pair<Element, anchor_t>> open_;
  std::map<anchor_t, Element> anchored_;
  std::size_t aliased_bytes_ = 0;
  bool started_ = false;
};

}  // namespace

Element parse_document(const std::string& text, const std::string& source) {
  if (text.size() > kLargestYamlMiB << 20)
    throw Error(source, 0,
                fmt::format("is larger than the limit of {} MiB for YAML; check the path", kLargestYamlMiB));
  expect_few_marks(text, source);
  std::istringstream stream(text);
  Builder builder(source);
  try {
    YAML::Parser parser(stream);
    while (parser.HandleNextDocument(builder)) {
    }
  } catch (const YAML::Exception& error) {
    throw Error(source, error.mark.line + 1,
                fmt::format("this is not YAML ({}); here and just above, check the indentation (a tab counts "
                            "as 8 spaces), quotes, brackets and the space after each colon",
                            text::printable(error.msg)));
  }
  return builder.take_root();
}

}  // namespace ibsmd::config
