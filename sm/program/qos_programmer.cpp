#include "sm/program/qos_programmer.hpp"

#include <fmt/format.h>

#include "sm/policy/port_settings.hpp"
#include "sm/program/checked_set.hpp"

namespace ibsmd::sm {
namespace {

// Entries beyond the port's table do not count, nor the VL of one that has no weight, nor the reserved bits.
bool arbitrates_alike(const wire::PortInfo& port, std::size_t block_index,
                      const wire::VlArbitrationBlock& one, const wire::VlArbitrationBlock& other) {
  constexpr std::size_t kEntries = wire::VlArbitrationBlock::kEntries;
  const std::size_t capacity = block_index < 2 ? port[wire::PortInfo::kVlArbitrationLowCap]
                                               : port[wire::PortInfo::kVlArbitrationHighCap];
  const auto meaning = [](std::uint16_t entry) { return (entry & 0xFF) == 0 ? 0 : entry & 0x0FFF; };
  for (std::size_t at = 0; at < kEntries && block_index % 2 * kEntries + at < capacity; ++at) {
    if (meaning(one.at(at)) != meaning(other.at(at))) return false;
  }
  return true;
}

}  // namespace

using vendor::Task;

Task<> QosProgrammer::program(unsigned routed_vls) {
  if (!context_.config.qos.enabled) co_return;
  if (qos_ != context_.config.qos || routed_vls_ != routed_vls) {
    qos_ = context_.config.qos;
    routed_vls_ = routed_vls;
    wanted_.clear();
  }
  if (const auto refused = settings_against_routes(context_.config, routed_vls); !refused.empty()) {
    context_.problems.note(
        fmt::format("the routes need SLs 0 to {} on VLs of their own to be free of deadlock, which overrules "
                    "{}; take that out of the configuration, or route on one VL",
                    routed_vls - 1, fmt::join(refused, " and ")));
  }
  std::vector<NodeIndex> nodes = subnet_.nodes();
  std::erase_if(nodes, [this](NodeIndex node) { return plan(node).empty(); });
  const auto program_one = [this](NodeIndex node) { return program_node(node); };
  co_await context_.across_devices(std::move(nodes), program_one);
  note_tables_not_kept();
}

void QosProgrammer::note_tables_not_kept() {
  std::vector<PortIndex> ports;
  for (PortIndex port; port.value < subnet_.port_slots(); ++port.value) {
    const Acknowledged* const held = acknowledged_.find(port);
    if (held != nullptr && held->not_kept && subnet_.node_of(port).present && has_tables(port))
      ports.push_back(port);
  }
  if (ports.empty()) return;
  context_.problems.note(fmt::format(
      "QoS is not as configured on {} of the ports: {} {}; check its firmware, or change the QoS settings",
      ports.size(), subnet_.name(ports.front()), acknowledged_[ports.front()].not_kept->complaint()));
}

bool QosProgrammer::has_tables(PortIndex port) const {
  if (subnet_[port].linked()) return true;
  return subnet_[port].number == 0 && subnet_[port].known && !subnet_.is_base_port_zero(port);
}

QosProgrammer::Ports QosProgrammer::inputs_of(NodeIndex node) const {
  Ports inputs;
  inputs.set(0);
  if (!subnet_[node].is_switch()) return inputs;
  for (std::size_t number = 1; number <= subnet_[node].port_count(); ++number) {
    inputs[number] = subnet_[subnet_.port_at(node, number)].linked();
  }
  return inputs;
}

const std::shared_ptr<const VlSettings>& QosProgrammer::wanted_for(PortIndex port) {
  VlProfile profile = vl_profile(subnet_, port);
  profile.has_two_levels = context_.config.routing.is_for_two_qos_levels();
  std::shared_ptr<const VlSettings>& settings = wanted_[profile];
  if (!settings) settings = std::make_shared<const VlSettings>(vl_settings(qos_, profile, routed_vls_));
  return settings;
}

std::vector<QosProgrammer::Update> QosProgrammer::plan(NodeIndex node) {
  std::vector<Update> updates;
  const Ports inputs = inputs_of(node);
  for (std::size_t number = 0; number <= subnet_[node].port_count(); ++number) {
    const PortIndex port = subnet_.port_at(node, number);
    if (!has_tables(port)) continue;
    Acknowledged& held = acknowledged_[port];
    const std::shared_ptr<const VlSettings>& wanted = wanted_for(port);
    if (held.not_kept && held.settings != wanted) held = {};
    const bool can_map = subnet_[subnet_.endport_of(port)].info.has(wire::Capability::kSlMapping);
    const bool keeps_map = held.settings && held.settings->sl_to_vl == wanted->sl_to_vl;
    const Ports missing = can_map ? inputs & ~(keeps_map ? held.inputs : Ports()) : Ports();
    if (held.settings == wanted && missing.none()) continue;
    if (subnet_[port].linked() ? !quarantine_.admits_link(port) : !quarantine_.admits(port)) continue;

    Update& update = updates.emplace_back(Update{port, wanted, missing});
    for (std::size_t at = 0; at < wanted->arbitration.size(); ++at) {
      const auto& block = wanted->arbitration.at(at);
      update.arbitration_blocks[at] = block && (!held.settings || held.settings->arbitration.at(at) != block);
    }
  }
  return updates;
}

Task<> QosProgrammer::program_node(NodeIndex node) {
  const std::vector<Update> updates = plan(node);
  const auto write_one = [&](std::size_t at) { return write(updates[at]); };
  co_await context_.within_device(updates.size(), write_one);
}

Task<> QosProgrammer::write(const Update& update) {
  const PortIndex port = update.port;
  if (!quarantine_.admits(port)) co_return;
  const vendor::SmpTarget target = subnet_.target(port);
  const bool is_switch = subnet_.node_of(port).is_switch();
  const PortNumber number = subnet_[port].number;
  // Routes on several VLs can deadlock or starve without their tables. Otherwise only QoS is lost, which is
  // better than losing the link.
  std::optional<vendor::SmpVerdict> not_kept;
  const auto is_fatal = [&](const vendor::SmpVerdict& verdict) {
    if (verdict.outcome != vendor::SmpOutcome::kNotKept || routed_vls_ > 1) return !verdict;
    not_kept = verdict;
    return false;
  };
  bool has_all_inputs = false;
  if (update.inputs.count() > 2) has_all_inputs = co_await map_all_inputs(update);
  for (std::size_t in = 0; !has_all_inputs && in <= subnet_.node_of(port).port_count(); ++in) {
    if (!update.inputs[in]) continue;
    const std::uint32_t modifier =
        is_switch ? wire::SlToVl::modifier(static_cast<PortNumber>(in), number) : 0;
    const wire::SlToVl& table = update.settings->sl_to_vl;
    const auto is_kept = [&](const wire::SlToVl& held) { return held == table; };
    const auto reply = co_await checked_set(context_.smps, target, modifier, table, is_kept);
    if (is_fatal(reply)) co_return fail(port, reply);
  }
  for (std::size_t at = 0; at < update.arbitration_blocks.size(); ++at) {
    if (!update.arbitration_blocks[at]) continue;
    const std::uint32_t modifier = wire::VlArbitrationBlock::modifier(number, at + 1);
    const wire::VlArbitrationBlock& block = update.settings->arbitration.at(at).value();
    const auto is_kept = [&](const wire::VlArbitrationBlock& held) {
      return arbitrates_alike(subnet_[port].info, at, held, block);
    };
    const auto reply = co_await checked_set(context_.smps, target, modifier, block, is_kept);
    if (is_fatal(reply)) co_return fail(port, reply);
  }

  Acknowledged& held = acknowledged_[port];
  if (held.settings && held.settings->sl_to_vl != update.settings->sl_to_vl) held.inputs.reset();
  held.inputs |= has_all_inputs ? ~Ports() : update.inputs;
  held.settings = update.settings;
  if (not_kept) held.not_kept = not_kept;
}

// A wildcard for the outputs too would give some of them, for a moment, VLs that they do not have. The reply
// only echoes the Set, so one input is read back. False if each must be set by itself.
Task<bool> QosProgrammer::map_all_inputs(const Update& update) {
  const Node& node = subnet_.node_of(update.port);
  if (!node.switch_info.takes_wildcard_sl_to_vl()) co_return false;
  const vendor::SmpTarget target = subnet_.target(update.port);
  const PortNumber out = subnet_[update.port].number;
  PortNumber last_in = node.port_count();
  while (!update.inputs[last_in]) --last_in;
  const wire::SlToVl& table = update.settings->sl_to_vl;
  auto reply = co_await context_.smps.set(target, wire::SlToVl::kAllInputs | out, table);
  if (reply) reply = co_await context_.smps.get<wire::SlToVl>(target, wire::SlToVl::modifier(last_in, out));
  co_return reply&& reply.data == table;
}

void QosProgrammer::fail(PortIndex port, const vendor::SmpVerdict& verdict) {
  acknowledged_.invalidate(port);
  quarantine_.fail(port, verdict);
}

}  // namespace ibsmd::sm
