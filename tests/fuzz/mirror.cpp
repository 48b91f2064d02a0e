// A byte of features, and then the rules by which the mirror's requests and replies are tampered with.

#include "daemon/ha/mirror/protocol.hpp"
#include "tests/fuzz/sa_requests.hpp"
#include "tests/fuzz/script.hpp"
#include "tests/simulation/requests.hpp"

namespace ibsmd::fuzz {
namespace {

// Beside the features of the configuration. The standby then reads the master's SA tables.
constexpr std::uint8_t kWithForeignMaster = 16;

constexpr Tampering::Subject table_subject(wire::AttributeId attribute, std::size_t size = 0) {
  return {wire::MadClass::kSubnetAdministration, attribute, size};
}

constexpr std::array kOwnSubjects{table_subject(daemon::kMirrorAttribute),
                                  table_subject(daemon::kMirrorAttribute, daemon::MirrorRequest::kSize),
                                  table_subject(daemon::kViewAttribute),
                                  table_subject(daemon::kViewAttribute, daemon::ViewRequest::kSize)};
constexpr std::array kForeignSubjects{
    table_subject(wire::McMemberRecord::kAttribute), table_subject(wire::NodeRecord::kAttribute),
    table_subject(wire::GuidInfoRecord::kAttribute), table_subject(wire::InformInfoRecord::kAttribute),
    table_subject(wire::ServiceRecord::kAttribute)};

}  // namespace

void fuzz_mirror(std::string_view input) {
  Script script(input);
  const std::uint8_t features = script.byte();
  const bool is_foreign = (features & kWithForeignMaster) != 0;
  // Tenants would hide most of what there is to copy.
  config::Config config = config_with(features & (kWithMKey | kWithLmc));
  Tampering tampering = is_foreign ? Tampering(script, kForeignSubjects) : Tampering(script, kOwnSubjects);
  const auto tamper = [&](vendor::Message& message) {
    if (is_foreign && message.mad[wire::Mad::kAttribute] == daemon::kMirrorAttribute)
      message.mad.set(wire::Mad::kStatus, wire::Status::kUnsupportedAttribute);
    return tampering(message);
  };

  support::World world(small_fabric());
  Tapped master(world, world.fabric().endport("h0"), config);
  master.require_master();
  register_hosts(world);
  Tapped standby(world, world.fabric().endport("h3"), config, std::make_shared<support::MemoryStorage>());
  standby.tamper = tamper;
  if (!is_foreign) master.tamper = tamper;
  run_for(world, 150ms);
  support::join(world, world.fabric().endport("h2"), support::test_mgid(1));
  run_for(world, 150ms);

  master.require_clean_stop();
  standby.require_recovery();
  use_registrations(standby);
  standby.require_clean_stop();
}

Inputs mirror_seeds() {
  using enum Damage::Kind;
  constexpr int kStandby = 1;
  constexpr int kMaster = 2;
  Inputs seeds{script_of(0), script_of(kWithForeignMaster | kWithMKey)};
  for (int place = 32; place < 1024; place += 96)
    seeds.push_back(script_of(0, 0, 0, 0, 0, place / 256, place, kOnes, 1));
  for (const int sender : {kStandby, kMaster})
    seeds.push_back(script_of(kWithMKey, 1, sender, 1, 2, 0, 23, kBit, 1));
  for (std::size_t subject = 0; subject < kForeignSubjects.size(); ++subject) {
    for (const Damage::Kind kind : {kGuid, kLength})
      seeds.push_back(script_of(kWithForeignMaster, subject, 0, 0, 0, 0, 24, kind, 3));
  }
  return seeds;
}

}  // namespace ibsmd::fuzz
