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
  for (const Audited* const programmer : programmers_) {
    const std::vector<ExpectedTable> tables = programmer->expected_at(*node);
    for (const ExpectedTable& table : tables) {
      const Finding finding = co_await read_back(table);
      if (finding == Finding::kSound) continue;
      is_due_ = finding == Finding::kInterrupted;
      if (finding != Finding::kDamaged) co_return false;
      log_.warn("at switch {}, {} is not as it was set, and is put right; find out what else writes to it",
                subnet_.name(*node), table.name);
      distrust(*node);
      co_return true;
    }
  }
  co_return false;
}

// One SMP at a time. It makes way for traps and joins, and goes on later where it was.
Task<Audit::Finding> Audit::read_back(const ExpectedTable& table) {
  constexpr std::size_t kBlocksBetweenPauses = 16;
  for (std::size_t block = 0; block < table.blocks; ++block) {
    if (++blocks_met_ <= blocks_checked_) continue;
    const vendor::SmpRequest request{.target = subnet_.target(table.port),
                                     .attribute = table.attribute,
                                     .modifier = table.modifier_of(block),
                                     .single_try = context_.smps.limits().timeout};
    const auto reply = co_await context_.smps.exchange<wire::SmpData>(request);
    if (!reply) co_return Finding::kSilent;
    if (!table.is_sound(block, reply.data)) co_return Finding::kDamaged;
    if (++blocks_checked_ % kBlocksBetweenPauses == 0 && has_news_()) co_return Finding::kInterrupted;
  }
  co_return Finding::kSound;
}

void Audit::suspect_ports(NodeIndex node) {
  for (std::size_t number = 0; number <= subnet_[node].port_count(); ++number) {
    dirty_.ports.insert(context_.place(subnet_.port_at(node, number)));
  }
}

// The hosts are not taken to have restarted, which would make them all register again.
void Audit::distrust(NodeIndex node) {
  subnet_.reincarnate(node);
  for (const PortIndex port : subnet_.ports_with_hosts(node)) subnet_[port].pkeys = nullptr;
}

void Audit::distrust_everything() {
  for (const NodeIndex node : subnet_.switches()) {
    distrust(node);
    suspect_ports(node);
  }
}

}  // namespace ibsmd::sm
