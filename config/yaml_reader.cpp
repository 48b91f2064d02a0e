#include <algorithm>
#include <map>

#include <fmt/format.h>

#include "config/document.hpp"
#include "config/options.hpp"
#include "config/yaml.hpp"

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
  return nearest;
}

std::string remedy_for_unknown(std::string_view section, std::string_view name) {
  const std::optional<std::string_view> nearest = nearest_key(section, name);
  if (!nearest) return fmt::format("the keys here are {}", fmt::join(names_in(section), ", "));
  const Option* const option = find_option(*nearest);
  if (option == nullptr) return fmt::format("did you mean '{}', at the start of a line?", *nearest);
  return fmt::format("did you mean '{}', indented under '{}:'?", option->name(), option->section());
}

class Reader {
 public:
  explicit Reader(std::string source) : source_(std::move(source)) {}

  Config read(const Element& root) && {
    read_section("", root);
    if (mistakes_.empty()) check_election();
    if (!mistakes_.empty()) throw Error(std::move(mistakes_));
    return config_;
  }

 private:
  void report(int line, std::string message) { mistakes_.push_back({source_, line, std::move(message)}); }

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
    if (option == nullptr && names_in(key).empty()) {
      return report(line, fmt::format("unknown key {}; {}", excerpt(key), remedy_for_unknown(section, name)));
    }

    if (const auto [first, is_new] = lines_.emplace(key, line); !is_new) {
      report(line, fmt::format("{} is already given on line {}; keep one", key, first->second));
    }
    if (option != nullptr) {
      read_value(*option, line, value);
    } else {
      read_section(key, value);
    }
  }

  void read_value(const Option& option, int line, const Element& value) {
    if (option.setting.is_list && value.shape == Shape::kList) {
      std::string items;
      for (const Element& item : value.children) items += item.text + ",";
      read_value(option, line, {Shape::kScalar, line, items});
    } else if (value.shape != Shape::kScalar) {
      report(line, fmt::format("{} {}; write {}", option.key,
                               value.shape == Shape::kNothing ? "has no value" : "takes a single value",
                               option.setting.expected(Spelling::kNative)));
    } else if (auto problem = option.apply(config_, value.text, Spelling::kNative)) {
      report(line, std::move(*problem));
    }
  }

  void check_election() {
    const Election& election = config_.election;
    if (election.patience > election.poll_interval) return;
    report(std::max(lines_["election.patience"], lines_["election.poll_interval"]),
           fmt::format("a standby that waits {} but asks only every {} would depose a healthy master; make "
                       "election.patience longer than election.poll_interval",
                       Time::print(election.patience), Time::print(election.poll_interval)));
  }

  std::string source_;
  Config config_;
  Mistakes mistakes_;
  std::map<std::string, int> lines_;  // of the keys seen so far
};

}  // namespace

Config read_yaml_file(const std::filesystem::path& file) {
  return Reader(file).read(parse_document(read_text_file(file), file));
}

}  // namespace ibsmd::config
