// A byte of features, then steps of 12: a sound trap or SMInfo request, its sender, how it comes, the pause
// after it, and two damages.

#include "tests/fuzz/bed.hpp"
#include "tests/fuzz/script.hpp"
#include "tests/simulation/requests.hpp"

namespace ibsmd::fuzz {
namespace {

constexpr std::array<std::uint16_t, 11> kTrapNumbers{128, 129, 130, 131, 144, 145, 256, 257, 258, 259, 64};
// A Get, and a Set with each control.
constexpr std::size_t kSmInfoRequests = 6;
constexpr std::size_t kSoundSmps = kTrapNumbers.size() + kSmInfoRequests;
constexpr std::array<Duration, 4> kPausesAfterSmp{0ms, 20us, 5ms, 700ms};

// Beside the features of the configuration.
constexpr std::uint8_t kWithStandby = 16;
constexpr std::uint8_t kFromTheStart = 32;
// Bits that say how an SMP comes.
constexpr std::uint8_t kWithKeys = 1;
constexpr std::uint8_t kDirected = 2;

wire::Mad sound_trap(wire::TrapNumber number, Lid issuer) {
  using wire::Notice;
  Notice notice;
  notice.set(Notice::kIsGeneric, true).set(Notice::kNumber, number).set(Notice::kIssuerLid, issuer);
  notice.set(Notice::kSwitchLid, issuer).set(Notice::kSubjectLid, issuer).set(Notice::kSubjectPort, 3);
  return wire::Mad::request(wire::MadClass::kSubnetLidRouted, wire::Method::kTrap, Notice::kAttribute)
      .set(wire::Smp::kData, wire::SmpData::from(notice.bytes));
}

wire::Mad sound_sm_info(std::uint32_t control, Guid sender, Key key) {
  using wire::SmInfo;
  SmInfo info;
  info.set(SmInfo::kGuid, sender).set(SmInfo::kSmKey, key).set(SmInfo::kState, wire::SmState::kMaster);
  const wire::Method method = control == 0 ? wire::Method::kGet : wire::Method::kSet;
  return wire::Mad::request(wire::MadClass::kSubnetLidRouted, method, SmInfo::kAttribute, control)
      .set(wire::Smp::kData, wire::SmpData::from(info.bytes));
}

// Returns whether it was a Set with the SM_Key.
bool send_next_smp(Script& script, Tapped& sm) {
  const sim::Fabric& fabric = sm.world().fabric();
  const std::size_t which = script.byte() % kSoundSmps;
  const auto node = static_cast<sim::NodeId>(script.byte() % fabric.nodes().size());
  const sim::NodePort& sender = fabric.port(fabric.topology().endport(node));
  const std::uint8_t manner = script.byte();
  const Duration pause = script.one_of(kPausesAfterSmp);
  const config::Keys keys = (manner & kWithKeys) != 0 ? sm.daemon().config().keys : config::Keys();

  vendor::Message smp{{.lid = sender.lid()}};
  smp.mad =
      which < kTrapNumbers.size()
          ? sound_trap(wire::TrapNumber{kTrapNumbers[which]}, sender.lid())
          : sound_sm_info(static_cast<std::uint32_t>(which - kTrapNumbers.size()), sender.guid, keys.sm_key);
  smp.mad.set(wire::Smp::kMKey, keys.m_key);
  if ((manner & kDirected) != 0) {
    smp.address = {};
    smp.mad.set(wire::Mad::kClass, wire::MadClass::kSubnetDirected).set(wire::Smp::kHopCount, manner >> 5);
    const std::array<PortNumber, 8> way_back{0, 1, 1, 2, static_cast<PortNumber>(node), 1, 3, 1};
    smp.mad.set(wire::Smp::kReturnPath, wire::Bytes<64>::from(way_back));
  }
  constexpr std::size_t kDataStart = wire::BitRange(wire::Smp::kData).offset / 8;
  constexpr std::size_t kDataInUse = 32;
  for (int count = 0; count < 2; ++count) Damage(script).apply(smp, kDataStart, kDataInUse);
  sm.inject(smp);
  run_for(sm.world(), pause);
  return (manner & kWithKeys) != 0 && smp.mad[wire::Mad::kMethod] == wire::Method::kSet;
}

}  // namespace

void fuzz_traps(std::string_view input) {
  constexpr int kMostSteps = 48;
  Script script(input);
  const std::uint8_t features = script.byte();
  config::Config config = config_with(features);
  support::World world(small_fabric());
  std::optional<Tapped> standby;
  if ((features & kWithStandby) != 0) standby.emplace(world, world.fabric().endport("h3"), config);
  config.election.priority = 1;
  Tapped sm(world, world.fabric().endport("h0"), config);
  support::Client subscriber(world, "h1");
  const bool is_settled = (features & kFromTheStart) == 0;
  if (is_settled) {
    sm.require_recovery();
    require(support::subscribe(subscriber), "a host can subscribe");
  }

  bool was_commanded = false;
  for (int step = 0; step < kMostSteps && script.has_more(); ++step) {
    was_commanded |= send_next_smp(script, sm);
    if (is_settled && !was_commanded) require(sm.is_master(), "only the SM_Key deposes a master");
  }
  run_for(world, 10ms);
  for (const auto& [transaction, reply] : sm.replies) {
    require(reply.size() == wire::Mad::kSize &&
                wire::is_response(wire::Mad::from(reply)[wire::Mad::kMethod]) &&
                sm.replies.count(transaction) == 1,
            "an SMP gets at most one reply, of one MAD");
  }
  // An SM that has been disabled waits to be told otherwise.
  if (!was_commanded || !sm.manager().is_in(wire::SmState::kNotActive)) sm.require_recovery();
  sm.require_clean_stop();
}

Inputs trap_seeds() {
  const auto step = [](std::size_t which, int node, int manner) {
    return script_of(which, node, manner, 2, 0, 4, Damage::Kind::kNone, 1, 0, 14, Damage::Kind::kNone, 1);
  };
  constexpr int kLeaf1 = 3;
  constexpr int kH3 = 5;
  constexpr int kFourHops = 4 << 5;
  Inputs seeds;
  for (std::size_t which = 0; which < kSoundSmps; ++which) {
    seeds.push_back(script_of(which % kWithQos) + step(which, kLeaf1, 0) + step(which, kH3, kWithKeys));
    if (which < kTrapNumbers.size()) continue;
    // Every control, in the state that this one leaves.
    seeds.push_back(script_of(which % 2 == 0 ? kWithStandby : kFromTheStart));
    for (std::size_t next = 0; next < kSmInfoRequests; ++next) {
      seeds.back() += step(which, kH3, kWithKeys | kDirected | kFourHops);
      seeds.back() += step(kTrapNumbers.size() + next, kH3, kWithKeys);
    }
  }
  return seeds;
}

}  // namespace ibsmd::fuzz
