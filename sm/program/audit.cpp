#include "sm/program/audit.hpp"

namespace ibsmd::sm {

using namespace std::chrono_literals;
using vendor::Task;

// In order of GUID, so that no switch is passed over while others come and go.
void Audit::take_next_switches() {
  if (!due_.empty()) return;
  std::vector<NodeIndex> switches = subnet_.switches();
  const auto turn = [this](NodeIndex node) {
    return std::pair(subnet_[node].guid() <= last_taken_, subnet_[node].guid());
  };
  std::ranges::sort(switches, {}, turn);
  const auto sweeps_per_round = static_cast<std::size_t>(std::max<Duration::rep>(
      1, kLongestRound / std::max<Duration>(context_.config.subnet.sweep_interval, 1ms)));
  switches.resize((switches.size() + sweeps_per_round - 1) / sweeps_per_round);
  for (const NodeIndex node : switches) {
    last_taken_ = subnet_[node].guid();
    due_.push_back(last_taken_);
    suspect_ports(node);
  }
}

Task<bool> Audit::check_tables() {
  while (!due_.empty()) {
    const auto node = subnet_.find_node(due_.front());
    Finding finding = Finding::kSilent;
    if (node && subnet_[*node].is_switch()) finding = co_await check_switch(*node);
    if (finding == Finding::kInterrupted) co_return false;
    due_.pop_front();
    blocks_checked_ = 0;
    if (finding == Finding::kDamaged) co_return true;
    // A switch that is silent has cost a timeout, and may have been lost.
    if (finding == Finding::kSilent || has_news_()) co_return false;
  }
  co_return false;
}

Task<Audit::Finding> Audit::check_switch(NodeIndex node) {
  blocks_met_ = 0;
  for (const Audited* const programmer : programmers_) {
    const std::vector<ExpectedTable> tables = programmer->expected_at(node);
    for (const ExpectedTable& table : tables) {
      const Finding finding = co_await read_back(table);
      if (finding == Finding::kSound) continue;
      if (finding != Finding::kDamaged) co_return finding;
      log_.warn("at switch {}, {} is not as it was set, and is put right; find out what else writes to it",
                subnet_.name(node), table.name);
      distrust(node);
      co_return finding;
    }
  }
  co_return Finding::kSound;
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
