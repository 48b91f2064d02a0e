#pragma once

#include <string>
#include <vector>

#include "config/draft.hpp"

namespace ibsmd::config {

// "NAME: VALUE"
struct PolicyField {
  int line = 0;
  std::string name;  // in lower case
  std::string_view value;
};

// From "port-group" to "end-port-group", and the like.
struct PolicyBlock {
  int line = 0;
  std::vector<PolicyField> fields;
};

// qos-policy.conf, taken apart but not yet understood.
struct PolicySyntax {
  std::vector<PolicyBlock> port_groups;
  std::vector<PolicyBlock> levels;
  std::vector<PolicyBlock> rules;
  std::vector<PolicyField> ulps;
};

// The result refers to `text`.
PolicySyntax parse_policy_syntax(std::string_view text, const Source& source);

}  // namespace ibsmd::config
