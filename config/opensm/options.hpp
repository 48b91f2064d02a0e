#pragma once

// Carries OpenSM's options over to a draft, whether they come from opensm.conf or from flags.

#include <map>
#include <string>

#include "config/draft.hpp"
#include "config/opensm/catalogue.hpp"

namespace ibsmd::config {

struct OpenSmValue {
  std::string text;
  Place place;  // a flag has no line
};

// By the options' names.
using OpenSmValues = std::map<std::string, OpenSmValue, std::less<>>;

struct OpenSmStatus {
  Support support;
  std::string note;  // the setting that it becomes, or why there is none
};

// Every option that is known, by name.
const std::map<std::string, OpenSmStatus, std::less<>>& opensm_statuses();

// Each of `values` must be known.
void apply_opensm_values(OpenSmValues values, Draft& draft);

// Whether the text is in the format of opensm.conf rather than YAML.
bool is_opensm_conf(std::string_view text, const std::filesystem::path& file);

void read_opensm_conf(std::string_view text, const Source& source);

}  // namespace ibsmd::config
