#pragma once

#include "config/properties.hpp"
#include "config/yaml/structures.hpp"

namespace ibsmd::config {

// A scalar's text, or if `may_be_list` that of a list of scalars, with commas between. Otherwise nothing.
std::optional<std::string> flat_text(const Element& element, bool may_be_list);

void read_partition_list(const Element& element, const Source& source);
void read_qos_rules(const Element& element, const Source& source);
void read_default_level(const Element& element, const Source& source);
void read_vl_tables(const PortKind& kind, const Element& element, const Source& source);
void read_node_names(const Element& element, const Source& source);
void read_file_name(const FileOption& option, const Element& element, const Source& source);

}  // namespace ibsmd::config
