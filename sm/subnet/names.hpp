#pragma once

#include "sm/subnet/subnet.hpp"
#include "vendor/text/node_names.hpp"

namespace ibsmd::sm {

// A subnet's nodes, by all the names that they answer to. Making it reads every name.
class Names {
 public:
  explicit Names(const Subnet& subnet);

  // Those that match most closely.
  std::vector<NodeIndex> find(std::string_view text) const;
  // Whether these are different adapters of one server, and not namesakes.
  bool are_one_server(const std::vector<NodeIndex>& nodes) const;

 private:
  const Subnet& subnet_;
  text::NameIndex index_;
};

}  // namespace ibsmd::sm
