#include <algorithm>
#include <map>

#include <fmt/format.h>

#include "config/options.hpp"
#include "config/yaml/document.hpp"
#include "config/yaml/structure_readers.hpp"
#include "config/yaml/yaml.hpp"

namespace ibsmd::config {
namespace {

using Shape = Element::Shape;

// The names that may stand in `section`, or at the top if it is empty.
std::vector<std::string_view> names_in(std::string_view section) {
  std::vector<std::string_view> names;
  for (const Option& option : options()) {
    if (section.empty() && (names.empty() || names.back() != option.section()))
      names.push_back(option.section());
    if (section == option.section()) names.push_back(option.name());
  }
  for (const Structure& structure : structures()) {
    if (section == section_of(structure.key)) names.push_back(name_of(structure.key));
  }
  return names;
}

// The known key that `name` most likely stands for: misspelt, in the wrong section, or OpenSM's.
std::optional<std::string_view> nearest_key(std::string_view section, std::string_view name) {
  std::optional<std::string_view> nearest;
  // Of two that are equally near, the one in this section wins.
  std::pair<std::size_t, bool> to_beat{name.size() / 3 + 2, false};
  const auto consider = [&](std::string_view word, std::string_view key, std::string_view home) {
    if (word.empty() || name.size() > 2 * word.size()) return;
    const std::pair distance{edit_distance(name, word), home != section};
    if (distance < to_beat) std::tie(to_beat, nearest) = std::pair(distance, key);
  };
  for (const Option& option : options()) {
    consider(option.section(), option.section(), "");
    for (const std::string_view word : {option.name(), option.key, option.opensm_name}) {
      consider(word, option.key, option.section());
    }
  }
  for (const Structure& structure : structures()) {
    consider(name_of(structure.key), structure.key, section_of(structure.key));
  }
  return nearest;
}

std::string remedy_for_unknown(std::string_view section, std::string_view name) {
  const std::optional<std::string_view> nearest = nearest_key(section, name);
  if (!nearest) return fmt::format("the keys here are {}", fmt::join(names_in(section), ", "));
  if (section_of(*nearest) == *nearest)
    return fmt::format("did you mean '{}', at the start of a line?", *nearest);
  return fmt::format("did you mean '{}', indented under '{}:'?", name_of(*nearest), section_of(*nearest));
}

class Reader {
 public:
  explicit Reader(const Source& source) : source_(source) {}

  void read(const Element& root) {
    read_section("", root);
    for (const FileOption& option : kFileOptions) {
      const auto named = lines_.find(std::string(option.key));
      for (const std::string_view key : split(option.stands_for, " ")) {
        if (named != lines_.end() && is_set(key))
          report(named->second, fmt::format("{} would replace {}; keep one", option.key, key));
      }
    }
  }

 private:
  void report(int line, std::string message) { source_.refuse(line, std::move(message)); }

  bool is_set(std::string_view key) const {
    const Config& config = source_.draft.config;
    if (const Option* const option = find_option(key)) return !option->setting.print(config).empty();
    return lines_.contains(std::string(key));
  }

  void read_section(const std::string& section, const Element& element) {
    if (element.shape == Shape::kMap) {
      for (std::size_t at = 0; at + 1 < element.children.size(); at += 2) {
        read_entry(section, element.children[at], element.children[at + 1]);
      }
    } else if (element.shape != Shape::kNothing) {
      report(element.line,
             fmt::format("{} must hold lines of the form 'key: value', with a space after the colon; "
                         "its keys are {}",
                         section.empty() ? "the file" : section, fmt::join(names_in(section), ", ")));
    }
  }

  void read_entry(const std::string& section, const Element& key_element, const Element& value) {
    const int line = key_element.line;
    if (key_element.text.empty()) return report(line, "a key is missing; write 'key: value'");
    const std::string name = lower_case(key_element.text);
    const std::string key = section.empty() ? name : fmt::format("{}.{}", section, name);
    const Option* const option = find_option(key);
    const auto structure = std::ranges::find(structures(), key, &Structure::key);
    if (option == nullptr && structure == structures().end() && names_in(key).empty()) {
      return report(line,
                    fmt::format("unknown key {}; {}", name_excerpt(key), remedy_for_unknown(section, name)));
    }

    if (const auto [first, is_new] = lines_.emplace(key, line); !is_new) {
      report(line, fmt::format("{} is already given on line {}; keep one", key, first->second));
    }
    source_.draft.places[key] = source_.at(line);
    if (option != nullptr) {
      read_value(*option, line, value);
    } else if (structure == structures().end()) {
      read_section(key, value);
    } else if (value.shape == Shape::kNothing) {
      report(line, fmt::format("{} has no value; write one such as {}", key, structure->example));
    } else {
      structure->read(value, source_);
    }
  }

  void read_value(const Option& option, int line, const Element& value) {
    const std::optional<std::string> text = flat_text(value, option.setting.is_list);
    if (!text) {
      const char* const shape = option.setting.is_list ? "takes a plain list" : "takes a single value";
      report(line, fmt::format("{} {}; write {}", option.key,
                               value.shape == Shape::kNothing ? "has no value" : shape,
                               option.setting.expected(Spelling::kNative)));
    } else if (auto problem = option.apply(source_.draft.config, *text, Spelling::kNative)) {
      report(line, std::move(*problem));
    }
  }

  const Source& source_;
  std::map<std::string, int> lines_;  // of the keys seen so far
};

}  // namespace

void read_yaml(const std::string& text, const Source& source) {
  Reader(source).read(parse_document(text, source.name));
}

}  // namespace ibsmd::config
