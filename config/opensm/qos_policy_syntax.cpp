#include "config/opensm/qos_policy_syntax.hpp"

#include <algorithm>
#include <utility>

#include "config/opensm/reading.hpp"
#include "config/text.hpp"

namespace ibsmd::config {
namespace {

struct PolicySection {
  std::string_view name;
  std::string_view block;  // empty if it holds none
  std::vector<PolicyBlock> PolicySyntax::* blocks = nullptr;
};

constexpr std::array<PolicySection, 5> kPolicySections{{
    {"port-groups", "port-group", &PolicySyntax::port_groups},
    {"qos-levels", "qos-level", &PolicySyntax::levels},
    {"qos-match-rules", "qos-match-rule", &PolicySyntax::rules},
    {"qos-ulps"},
    {"qos-setup"},
}};

// Other fields add up when they are repeated.
constexpr std::array<std::string_view, 6> kSingleFields{"name",       "sl",          "mtu-limit",
                                                        "rate-limit", "packet-life", "qos-level-name"};

class PolicySyntaxReader {
 public:
  explicit PolicySyntaxReader(const Source& source) : source_(source) {}

  PolicySyntax read(std::string_view text) && {
    for (const Line& line : content_lines(text)) {
      line_ = line.number;
      if (read_keyword(lower_case(line.text))) {
        compare_case(line.text);
      } else {
        read_field(line.text);
      }
    }
    expect_section_closed();
    return std::move(syntax_);
  }

 private:
  void compare_case(std::string_view keyword) {
    if (keyword == lower_case(keyword) || std::exchange(warned_of_case_, true)) return;
    report_readings(source_, line_, Stakes::kHarmless,
                    {fmt::format("take {} as a keyword", excerpt(keyword)), std::string(kOpenSmDropsPolicy),
                     "write keywords in lower case"});
  }

  void expect_block_closed() {
    if (!std::exchange(in_block_, false)) return;
    source_.refuse((syntax_.*section_->blocks).back().line,
                   fmt::format("this {0} is not closed; add end-{0}", section_->block));
  }

  void expect_section_closed() {
    if (section_ == nullptr) return;
    expect_block_closed();
    source_.refuse(section_line_, fmt::format("{0} is not closed; add end-{0}", section_->name));
  }

  // False if `word` opens and closes nothing here.
  bool read_keyword(const std::string& word) {
    const auto* const opened = std::ranges::find(kPolicySections, word, &PolicySection::name);
    const std::string_view closed = word.starts_with("end-") ? std::string_view(word).substr(4) : "";
    if (opened != kPolicySections.end()) {
      expect_section_closed();
      section_ = opened;
      section_line_ = line_;
    } else if (section_ != nullptr && closed == section_->name) {
      expect_block_closed();
      section_ = nullptr;
    } else if (section_ != nullptr && word == section_->block) {
      expect_block_closed();
      (syntax_.*section_->blocks).push_back({line_});
      in_block_ = true;
      single_lines_.clear();
    } else if (in_block_ && closed == section_->block) {
      in_block_ = false;
    } else {
      return false;
    }
    return true;
  }

  void expect_only_once(const std::string& name) {
    if (std::ranges::count(kSingleFields, name) == 0) return;
    if (const auto [first, is_new] = single_lines_.emplace(name, line_); !is_new)
      source_.refuse(line_, fmt::format("{} is already given on line {}; keep one", name, first->second));
  }

  void read_field(std::string_view text) {
    const auto misplaced = [&](std::string_view remedy) {
      source_.refuse(line_, fmt::format("{} cannot stand here; {}", excerpt(text), remedy));
    };
    if (section_ == nullptr) return misplaced("start port-groups, qos-levels, qos-match-rules or qos-ulps");
    if (section_->name == "qos-setup") {
      if (std::exchange(warned_of_setup_, true)) return;
      return source_.warn(line_, "qos-setup is ignored, as in OpenSM; set VL tables in the main file");
    }
    if (section_->blocks != nullptr && !in_block_) {
      return misplaced(fmt::format("write {} or end-{}", section_->block, section_->name));
    }
    const auto [name, value] = cut(text, ":");
    if (value.empty() && lower_case(name) != "use") return misplaced("write 'NAME: VALUE'");
    // Protocols may be in any case.
    compare_case(in_block_ ? name : cut(cut(name, ",").second, " \t").first);
    if (in_block_) expect_only_once(lower_case(name));
    (in_block_ ? (syntax_.*section_->blocks).back().fields : syntax_.ulps)
        .push_back({line_, lower_case(name), value});
  }

  const Source& source_;
  PolicySyntax syntax_;
  const PolicySection* section_ = nullptr;
  std::map<std::string, int> single_lines_;  // in this block
  bool in_block_ = false;
  bool warned_of_setup_ = false;
  bool warned_of_case_ = false;
  int section_line_ = 0;
  int line_ = 0;
};

}  // namespace

PolicySyntax parse_policy_syntax(std::string_view text, const Source& source) {
  return PolicySyntaxReader(source).read(text);
}

}  // namespace ibsmd::config
