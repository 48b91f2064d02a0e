#pragma once

// The members of multicast groups, VL tables, QoS levels and rules, by name. YAML and OpenSM's files are
// read through the same tables, so the two cannot come to differ in what they take.

#include <functional>
#include <span>

#include "config/draft.hpp"
#include "config/values.hpp"

namespace ibsmd::config {

template <class Owner>
struct Property {
  std::string_view name;
  std::string_view opensm_name;
  std::function<bool(Owner&, std::string_view, Spelling)> parse;
  std::function<std::string(const Owner&)> print;  // as YAML; empty if the member is unset
  std::function<std::string(Spelling)> expected;
  bool is_list = false;

  // Sets the member, or reports why not.
  void read(Owner& owner, std::string_view text, Spelling spelling, const Source& source, int line) const {
    if (parse(owner, text, spelling)) return;
    source.refuse(line,
                  cannot_be(spelling == Spelling::kNative ? name : opensm_name, text, expected(spelling)));
  }
};

template <class Owner>
using Properties = std::span<const Property<Owner>>;

Properties<PartitionGroup> group_properties();
Properties<VlTables> vl_properties();
Properties<QosLevel> level_properties();
Properties<QosRule> rule_properties();

// Null if there is none.
template <class Owner>
const Property<Owner>* find_opensm_property(Properties<Owner> properties, std::string_view name) {
  for (const Property<Owner>& property : properties) {
    if (property.opensm_name == name) return &property;
  }
  return nullptr;
}

// In an SL-to-VL table.
inline constexpr unsigned kDroppingVl = 15;

struct PortKind {
  std::string_view key;
  std::string_view opensm_prefix;
  VlTables Qos::* tables;
};

inline constexpr std::array<PortKind, 5> kPortKinds{{{"qos.all_ports", "qos_", &Qos::all_ports},
                                                     {"qos.adapters", "qos_ca_", &Qos::adapters},
                                                     {"qos.switch_port0", "qos_sw0_", &Qos::switch_port0},
                                                     {"qos.switch_ports", "qos_swe_", &Qos::switch_ports},
                                                     {"qos.routers", "qos_rtr_", &Qos::routers}}};

// Selects the ports that a word such as ALL_CAS, switches or self stands for. False for any other word.
bool select_by_keyword(std::string_view word, PortSelector& selector);

// Why an IP group's MGID cannot belong to the partition, if so.
std::optional<std::string> foreign_group_problem(const PartitionGroup& group, PKey partition);
bool is_ip_group(const PartitionGroup& group);

}  // namespace ibsmd::config
