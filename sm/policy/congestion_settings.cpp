#include "sm/policy/congestion_settings.hpp"

namespace ibsmd::sm {

wire::SwitchCongestionSetting switch_congestion_setting(const config::Congestion& congestion) {
  using Setting = wire::SwitchCongestionSetting;
  Setting setting;
  setting.set(Setting::kControlMap, congestion.switch_parts);
  setting.set(Setting::kVictimMask, congestion.victim_ports)
      .set(Setting::kCreditMask, congestion.credit_ports);
  setting.set(Setting::kThreshold, congestion.threshold).set(Setting::kPacketSize, congestion.packet_size);
  setting.set(Setting::kStarvationThreshold, congestion.starvation_threshold);
  setting.set(Setting::kStarvationReturnDelay, congestion.starvation_return_delay);
  return setting.set(Setting::kMarkingRate, congestion.marking_rate);
}

wire::CaCongestionSetting adapter_congestion_setting(const config::Congestion& congestion) {
  using Entry = wire::CaCongestionEntry;
  using Setting = wire::CaCongestionSetting;
  Setting setting;
  for (std::size_t sl = 0; sl < Setting::kSls; ++sl) {
    const auto byte_of = [sl](const config::ValuesBySl& values) {
      return static_cast<std::uint8_t>(values.at(sl));
    };
    Entry entry;
    entry.set(Entry::kTimer, congestion.ccti_timer.at(sl))
        .set(Entry::kIncrease, byte_of(congestion.ccti_increase));
    entry.set(Entry::kTriggerThreshold, byte_of(congestion.trigger_threshold));
    setting.put(sl, entry.set(Entry::kMinimum, byte_of(congestion.ccti_min)));
  }
  return setting.set(Setting::kIsBySl, congestion.throttles_by_sl)
      .set(Setting::kControlMap, congestion.adapter_sls);
}

std::vector<wire::CongestionTableBlock> congestion_table(const config::Congestion& congestion) {
  using Block = wire::CongestionTableBlock;
  const std::vector<wire::CongestionDelay>& table = congestion.table;
  const std::size_t limit = table.empty() ? 0 : table.size() - 1;
  std::vector<Block> blocks;
  for (std::size_t first = 0; first <= limit; first += Block::Delays::kEntries) {
    Block::Delays delays;
    for (std::size_t at = first; at < std::min(table.size(), first + Block::Delays::kEntries); ++at)
      delays.put(at - first, table[at]);
    blocks.push_back(
        Block().set(Block::kLimit, static_cast<std::uint16_t>(limit)).set(Block::kDelays, delays));
  }
  return blocks;
}

}  // namespace ibsmd::sm
