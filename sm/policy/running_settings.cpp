#include "sm/policy/running_settings.hpp"

#include <algorithm>

#include <boost/container_hash/hash.hpp>

#include "sm/policy/port_settings.hpp"

namespace ibsmd::sm {
namespace {

using config::Config;
using wire::PortInfo;

// What one port says of one setting. Nothing if it has no say.
using Vote = std::optional<std::uint64_t>;

struct Voter {
  const Subnet& subnet;
  PortIndex index;
  const Port& port = subnet[index];
  const PortInfo& info = port.info;

  template <class Field>
  Vote if_so(bool has_a_say, Field field) const {
    return has_a_say ? Vote(config::convert<std::uint64_t>(info[field])) : std::nullopt;
  }
  template <class Field>
  Vote as_endport(Field field) const {
    return if_so(port.is_endport(), field);
  }
  template <class Field>
  Vote as_locked(Field field) const {
    const bool hides_key = port.m_key == Key() && info[PortInfo::kMKeyProtection] != 0;
    return if_so(port.is_endport() && !hides_key, field);
  }
  template <class Field>
  Vote as_edge(Field field) const {
    return if_so(subnet.is_edge_port(index), field);
  }
  template <class Field>
  Vote as_trunk(Field field) const {
    return if_so(!port.is_endport() && !subnet.is_edge_port(index), field);
  }

  // A port that has not kept what it was given shows all zeros or all ones.
  static Vote unless(Vote vote, std::initializer_list<std::uint64_t> unkept) {
    return std::ranges::count(unkept, vote) == 0 ? vote : std::nullopt;
  }

  // A link that runs at all that it can tells of no limit.
  template <class InUse, class Capability, class Value>
  Vote on_limit(InUse in_use, Capability capability, Value none) const {
    if (!port.linked() || !is_valid(info[in_use])) return std::nullopt;
    const bool is_held_back = info[in_use] < std::min(info[capability], subnet[port.peer].info[capability]);
    return static_cast<std::uint64_t>(is_held_back ? info[in_use] : none);
  }
  template <class Enabled, class Supported>
  Vote on_mask(Enabled enabled, Supported supported, std::uint8_t all, Vote none = std::nullopt) const {
    if (!port.linked() || info[supported] == 0) return std::nullopt;
    const std::uint8_t mask = info[enabled] & info[supported];
    return mask == info[supported] ? Vote(all) : mask == 0 ? none : Vote(mask);
  }
};

struct Ballot {
  std::string_view key;
  std::function<void(Config&, std::uint64_t)> set;
  Vote (*vote)(const Voter&);
};

template <class Section, class Member>
auto setter(Section Config::* section, Member Section::* field) {
  return [=](Config& config, std::uint64_t value) {
    if constexpr (requires { typename Member::period; }) {
      config.*section.*field = Member(value);
    } else {
      config.*section.*field = config::convert<Member>(value);
    }
  };
}

// clang-format off
const std::vector<Ballot>& ballots() {
  using config::Keys;
  using config::Links;
  using Addressing = config::Subnet;
  static const std::vector<Ballot> rows{
    {"subnet.prefix", setter(&Config::subnet, &Addressing::prefix),
     [](const Voter& v) { return v.if_so(v.port.is_endport() && v.info[PortInfo::kGidPrefix] != 0, PortInfo::kGidPrefix); }},
    {"subnet.lmc", setter(&Config::subnet, &Addressing::lmc),
     [](const Voter& v) { return v.if_so(v.port.is_endport() && v.port.number != 0, PortInfo::kLmc); }},
    {"subnet.sm_sl", setter(&Config::subnet, &Addressing::sm_sl),
     [](const Voter& v) { return v.as_endport(PortInfo::kMasterSmSl); }},
    {"subnet.subnet_timeout", setter(&Config::subnet, &Addressing::subnet_timeout),
     [](const Voter& v) { return Voter::unless(v.as_endport(PortInfo::kSubnetTimeout), {0, 31}); }},
    {"keys.m_key", setter(&Config::keys, &Keys::m_key),
     [](const Voter& v) { return v.as_locked(PortInfo::kMKey); }},
    {"keys.m_key_protection", setter(&Config::keys, &Keys::m_key_protection),
     [](const Voter& v) { return v.as_locked(PortInfo::kMKeyProtection); }},
    {"keys.m_key_lease", setter(&Config::keys, &Keys::m_key_lease),
     [](const Voter& v) { return v.as_locked(PortInfo::kMKeyLeaseSeconds); }},
    {"links.max_lanes", setter(&Config::links, &Links::max_vls),
     [](const Voter& v) { return v.on_limit(PortInfo::kOperationalVls, PortInfo::kVlCap, Links().max_vls); }},
    {"links.max_mtu", setter(&Config::links, &Links::max_mtu),
     [](const Voter& v) { return v.on_limit(PortInfo::kNeighborMtu, PortInfo::kMtuCap, Links().max_mtu); }},
    {"links.switch_life_time", setter(&Config::links, &Links::switch_life_time),
     [](const Voter& v) {
       return v.port.number == 0 ? Vote(v.subnet[v.port.node].switch_info[wire::SwitchInfo::kLifeTime]) : Vote();
     }},
    {"links.trunk_head_of_queue_life", setter(&Config::links, &Links::trunk_head_of_queue_life),
     [](const Voter& v) { return v.as_trunk(PortInfo::kHeadOfQueueLife); }},
    {"links.edge_head_of_queue_life", setter(&Config::links, &Links::edge_head_of_queue_life),
     [](const Voter& v) { return v.as_edge(PortInfo::kHeadOfQueueLife); }},
    {"links.trunk_stall_count", setter(&Config::links, &Links::trunk_stall_count),
     [](const Voter& v) { return Voter::unless(v.as_trunk(PortInfo::kVlStallCount), {0}); }},
    {"links.edge_stall_count", setter(&Config::links, &Links::edge_stall_count),
     [](const Voter& v) { return Voter::unless(v.as_edge(PortInfo::kVlStallCount), {0}); }},
    {"links.phy_error_threshold", setter(&Config::links, &Links::phy_error_threshold),
     [](const Voter& v) { return Voter::unless(v.if_so(v.port.linked(), PortInfo::kLocalPhyErrors), {0}); }},
    {"links.overrun_threshold", setter(&Config::links, &Links::overrun_threshold),
     [](const Voter& v) { return Voter::unless(v.if_so(v.port.linked(), PortInfo::kOverrunErrors), {0}); }},
    {"links.widths", setter(&Config::links, &Links::widths),
     [](const Voter& v) { return v.on_mask(PortInfo::kWidthEnabled, PortInfo::kWidthSupported, Links().widths); }},
    {"links.speeds", setter(&Config::links, &Links::speeds),
     [](const Voter& v) { return v.on_mask(PortInfo::kSpeedEnabled, PortInfo::kSpeedSupported, Links().speeds); }},
    {"links.extended_speeds", setter(&Config::links, &Links::extended_speeds),
     [](const Voter& v) {
       return v.on_mask(PortInfo::kExtendedSpeedEnabled, PortInfo::kExtendedSpeedSupported,
                        Links().extended_speeds, kNoExtendedSpeeds);
     }},
    {"links.extended_speeds2", setter(&Config::links, &Links::extended_speeds2),
     [](const Voter& v) {
       return v.on_mask(PortInfo::kExtendedSpeed2Enabled, PortInfo::kExtendedSpeed2Supported, Links().extended_speeds2, 0);
     }},
  };
  return rows;
}
// clang-format on

// An SM has set it up. A switch's base port 0 has no state of its own, but its table shows that.
bool is_set_up(const Subnet& subnet, PortIndex index) {
  const Port& port = subnet[index];
  if (!port.known || !subnet[port.node].present) return false;
  if (port.number != 0) return port.linked() && port.state() == wire::PortState::kActive;
  return port.info[PortInfo::kLid] != Lid() &&
         subnet[port.node].switch_info[wire::SwitchInfo::kLinearTop] != Lid();
}

// On a large fabric a sample of the nodes tells as much as all, without holding up the reactor. It is the
// same for every SM.
std::vector<PortIndex> voters_of(const Subnet& subnet) {
  constexpr std::size_t kMostVoters = 30'000;
  std::vector<PortIndex> voters;
  for (PortIndex port; port.value < subnet.port_slots(); ++port.value) {
    if (is_set_up(subnet, port)) voters.push_back(port);
  }
  const std::size_t one_in = 1 + voters.size() / kMostVoters;
  std::erase_if(voters, [&](PortIndex port) {
    std::size_t mixed = 0;
    boost::hash_combine(mixed, subnet.node_of(port).guid().value);
    return mixed % one_in != 0;
  });
  return voters;
}

}  // namespace

config::SettingTexts running_settings(const Subnet& subnet) {
  std::vector<std::map<std::uint64_t, std::size_t>> tallies(ballots().size());
  for (const PortIndex port : voters_of(subnet)) {
    for (std::size_t at = 0; at < tallies.size(); ++at) {
      if (const Vote vote = ballots()[at].vote({subnet, port})) ++tallies[at][*vote];
    }
  }
  config::SettingTexts texts;
  for (std::size_t at = 0; at < tallies.size(); ++at) {
    if (tallies[at].empty()) continue;
    Config shown;
    ballots()[at].set(shown, std::ranges::max_element(tallies[at], {}, [](const auto& entry) {
                               return entry.second;
                             })->first);
    const config::SubnetSetting& setting = *config::find_subnet_setting(ballots()[at].key);
    // A port may show what nobody could write.
    if (std::string text = setting.print(shown); setting.parse(shown, text))
      texts.emplace(setting.key, std::move(text));
  }
  return texts;
}

}  // namespace ibsmd::sm
