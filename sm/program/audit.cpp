#include "sm/program/audit.hpp"

namespace ibsmd::sm {

using vendor::Task;

// In order of GUID, so that no switch is passed over while others come and go.
void Audit::take_next_switch() {
  const std::vector<NodeIndex> switches = subnet_.switches();
  if (switches.empty() || is_due_) return;
  const auto turn = [this](NodeIndex node) {
    return std::pair(subnet_[node].guid() <= last_taken_, subnet_[node].guid());
  };
  const NodeIndex node = std::ranges::min(switches, {}, turn);
  last_taken_ = subnet_[node].guid();
  is_due_ = true;
  blocks_checked_ = 0;
  suspect_ports(node);
}

Task<bool> Audit::check_tables() {
  const auto node = std::exchange(is_due_, false) ? subnet_.find_node(last_taken_) : std::nullopt;
  if (!node || !subnet_[*node].is_switch()) co_return false;

  blocks_met_ = 0;
  std::string damaged = "its forwarding table";
  Finding finding = co_await check_unicast(*node);
  if (finding == Finding::kSound) {
    damaged = "its multicast table";
    finding = co_await check_multicast(*node);
  }
  for (const PortIndex port : ports_at(*node)) {
    if (finding != Finding::kSound) break;
    finding = co_await check_pkeys(port);
    if (finding == Finding::kDamaged) damaged = "the P_Key table of " + subnet_.name(port);
  }
  is_due_ = finding == Finding::kInterrupted;
  if (finding != Finding::kDamaged) co_return false;
  log_.warn("at switch {}, {} is not as it was set, and is put right; find out what else writes to it",
            subnet_.name(*node), damaged);
  distrust(*node);
  co_return true;
}

// One SMP at a time. It makes way for traps and joins, and goes on later where it was.
template <class Block, class ModifierOf, class IsSound>
Task<Audit::Finding> Audit::read_back(PortIndex port, std::size_t blocks, ModifierOf modifier_of,
                                      IsSound is_sound) {
  constexpr std::size_t kBlocksBetweenPauses = 16;
  for (std::size_t index = 0; index < blocks; ++index) {
    if (++blocks_met_ <= blocks_checked_) continue;
    const vendor::SmpRequest request{.target = subnet_.target(port),
                                     .attribute = Block::kAttribute,
                                     .modifier = modifier_of(index),
                                     .single_try = context_.smps.limits().timeout};
    const auto reply = co_await context_.smps.exchange<Block>(request);
    if (!reply) co_return Finding::kSilent;
    if (!is_sound(index, reply.data)) co_return Finding::kDamaged;
    const bool has_news = !dirty_.empty() || multicast_.has_work();
    if (++blocks_checked_ % kBlocksBetweenPauses == 0 && has_news) co_return Finding::kInterrupted;
  }
  co_return Finding::kSound;
}

Task<Audit::Finding> Audit::check_unicast(NodeIndex node) {
  const routing::SharedTable table = tables_.tables_of({node}).front();
  const std::size_t top = subnet_[node].switch_info[wire::SwitchInfo::kLinearTop].value;
  const auto modifier_of = [](std::size_t index) { return static_cast<std::uint32_t>(index); };
  // A switch need not keep the entries that it never uses.
  const auto is_sound = [table, top](std::size_t index, const wire::LftBlock& block) {
    for (std::size_t entry = 0; entry < routing::kLidsPerBlock; ++entry) {
      const std::size_t lid = index * routing::kLidsPerBlock + entry;
      if (lid != 0 && lid <= top && block.at(entry) != (*table)[lid]) return false;
    }
    return true;
  };
  const std::size_t blocks = std::min(table->size(), top + routing::kLidsPerBlock) / routing::kLidsPerBlock;
  return read_back<wire::LftBlock>(subnet_[node].first_port, blocks, modifier_of, is_sound);
}

Task<Audit::Finding> Audit::check_multicast(NodeIndex node) {
  const MftProgrammer::Blocks blocks = multicast_.blocks_in_force(node);
  const auto modifier_of = [&](std::size_t index) { return blocks[index].first; };
  const auto is_sound = [&](std::size_t index, const wire::MftBlock& block) {
    return block == blocks[index].second;
  };
  co_return co_await read_back<wire::MftBlock>(subnet_[node].first_port, blocks.size(), modifier_of,
                                               is_sound);
}

Task<Audit::Finding> Audit::check_pkeys(PortIndex port) {
  const auto modifier_of = [this, port](std::size_t index) { return pkeys_.modifier(port, index); };
  const auto is_sound = [this, port](std::size_t index, const wire::PKeyBlock& block) {
    return pkeys_.agrees_with(port, index, block);
  };
  const std::size_t entries = pkeys_.is_known(port) ? subnet_.pkey_capacity(port) : 0;
  return read_back<wire::PKeyBlock>(port, wire::PKeyBlock::blocks_for(entries), modifier_of, is_sound);
}

std::vector<PortIndex> Audit::ports_at(NodeIndex node) const {
  std::vector<PortIndex> ports;
  for (std::size_t number = 0; number <= subnet_[node].port_count(); ++number) {
    const PortIndex port = subnet_.port_at(node, number);
    ports.push_back(port);
    if (subnet_.is_edge_port(port)) ports.push_back(subnet_[port].peer);
  }
  return ports;
}

void Audit::suspect_ports(NodeIndex node) {
  for (std::size_t number = 0; number <= subnet_[node].port_count(); ++number) {
    dirty_.ports.insert(context_.place(subnet_.port_at(node, number)));
  }
}

// The hosts are not taken to have restarted, which would make them all register again.
void Audit::distrust(NodeIndex node) {
  subnet_.reincarnate(node);
  for (const PortIndex port : ports_at(node)) subnet_[port].pkeys = nullptr;
}

void Audit::distrust_everything() {
  for (const NodeIndex node : subnet_.switches()) {
    distrust(node);
    suspect_ports(node);
  }
}

}  // namespace ibsmd::sm
