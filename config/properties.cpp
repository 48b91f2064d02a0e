#include "config/properties.hpp"

#include "config/fabric_values.hpp"
#include "config/setting.hpp"

namespace ibsmd::config {
namespace {

template <class Owner, class Member, class Type>
Property<Owner> property(std::string_view name, std::string_view opensm_name, Member Owner::* field,
                         const Type& type) {
  using Value = typename decltype(type.parse({}, {}))::value_type;
  const auto parse = [=](Owner& owner, std::string_view text, Spelling spelling) {
    const std::optional<Value> value = type.parse(text, spelling);
    if (value) owner.*field = convert<Member>(*value);
    return value.has_value();
  };
  const auto print = [=](const Owner& owner) -> std::string {
    if constexpr (requires(Member member) { member.has_value(); }) {
      if (!(owner.*field)) return "";
    }
    const std::string text = type.print(convert<Value>(owner.*field));
    return ListType<Type> && !text.empty() ? "[" + text + "]" : text;
  };
  return {
      name,          opensm_name, parse, print, [=](Spelling spelling) { return type.expected(spelling); },
      ListType<Type>};
}

OneOf mtu_sizes() {
  return {.names = {"256", "512", "1024", "2048", "4096"}, .first = 1, .opensm_gives_value = true};
}

}  // namespace

Properties<PartitionGroup> group_properties() {
  static const std::array rows{
      property("mgid", "mgid", &PartitionGroup::mgid, MulticastGid{}),
      property("mtu", "mtu", &PartitionGroup::mtu, mtu_sizes()),
      property("rate", "rate", &PartitionGroup::rate, DataRate{}),
      property("sl", "sl", &PartitionGroup::sl, Number{0, 15}),
      property("scope", "scope", &PartitionGroup::scope, Number{1, 15}),
      property("q_key", "q_key", &PartitionGroup::q_key, HexNumber{{0, 0xFFFF'FFFF}}),
      property("traffic_class", "tclass", &PartitionGroup::traffic_class, Number{0, 255}),
      property("flow_label", "flowlabel", &PartitionGroup::flow_label, Number{0, 0xF'FFFF}),
  };
  return rows;
}

Properties<VlTables> vl_properties() {
  static const std::array rows{
      property("high_limit", "high_limit", &VlTables::high_limit, Number{0, 255}),
      property("high_arbitration", "vlarb_high", &VlTables::high_arbitration, Arbitration{}),
      property("low_arbitration", "vlarb_low", &VlTables::low_arbitration, Arbitration{}),
      property("sl_to_vl", "sl2vl", &VlTables::sl_to_vl, VlMap{}),
  };
  return rows;
}

Properties<QosLevel> level_properties() {
  static const std::array rows{
      property("sl", "sl", &QosLevel::sl, Number{0, 15}),
      property("mtu_limit", "mtu-limit", &QosLevel::mtu_limit, mtu_sizes()),
      property("rate_limit", "rate-limit", &QosLevel::rate_limit, DataRate{}),
      property("packet_life", "packet-life", &QosLevel::packet_life, WireTime{31}),
      property("pkeys", "pkey", &QosLevel::pkeys, PartitionRanges{}),
  };
  return rows;
}

Properties<QosRule> rule_properties() {
  static const std::array rows{
      property("service_ids", "service-id", &QosRule::service_ids, Ranges{~0ULL}),
      property("qos_classes", "qos-class", &QosRule::qos_classes, Ranges{0xFFF}),
      property("pkeys", "pkey", &QosRule::pkeys, PartitionRanges{}),
  };
  return rows;
}

bool select_by_keyword(std::string_view word, PortSelector& selector) {
  const std::string name = lower_case(word);
  if (name == "all") return selector.adapters = selector.switches = selector.routers = true;
  if (name == "adapters" || name == "all_cas") return selector.adapters = true;
  if (name == "switches" || name == "all_switches") return selector.switches = true;
  if (name == "routers" || name == "all_routers") return selector.routers = true;
  if (name == "self") return selector.self = true;
  return false;
}

bool is_ip_group(const PartitionGroup& group) {
  if (!group.mgid) return true;
  const auto signature = static_cast<std::uint16_t>(group.mgid->prefix >> 32);
  return signature == 0x401B || signature == 0x601B;
}

std::optional<std::string> foreign_group_problem(const PartitionGroup& group, PKey partition) {
  if (!group.mgid || !is_ip_group(group)) return std::nullopt;
  const PKey named(static_cast<std::uint16_t>(group.mgid->prefix >> 16));
  if (named == PKey() || partition_of(named) == partition) return std::nullopt;
  return fmt::format(
      "the IP group {} has the P_Key {} of another partition; write 0 there to have it filled in",
      *group.mgid, named);
}

}  // namespace ibsmd::config
