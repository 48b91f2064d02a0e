// A byte of features, a byte for the scene, and then the rules by which replies are tampered with.

#include "tests/fuzz/control.hpp"
#include "tests/fuzz/sa_requests.hpp"
#include "tests/fuzz/script.hpp"
#include "vendor/topology/generators.hpp"
#include "vendor/wire/counters.hpp"

namespace ibsmd::fuzz {
namespace {

template <class Attribute>
constexpr Tampering::Subject reply_subject(wire::MadClass mad_class = wire::MadClass::kSubnetDirected) {
  return {mad_class, Attribute::kAttribute, Attribute::kSize};
}

// Those that the daemon believes most come twice.
constexpr std::array kReplySubjects{
    reply_subject<wire::NodeInfo>(),
    reply_subject<wire::PortInfo>(),
    reply_subject<wire::SwitchInfo>(),
    reply_subject<wire::NodeDescription>(),
    reply_subject<wire::PKeyBlock>(),
    reply_subject<wire::LftBlock>(),
    reply_subject<wire::MftBlock>(),
    reply_subject<wire::GuidBlock>(),
    reply_subject<wire::SlToVl>(),
    reply_subject<wire::VlArbitrationBlock>(),
    reply_subject<wire::SmInfo>(),
    reply_subject<wire::PerformanceClassInfo>(wire::MadClass::kPerformance),
    reply_subject<wire::PortCounters>(wire::MadClass::kPerformance),
    reply_subject<wire::ExtendedPortCounters>(wire::MadClass::kPerformance),
    reply_subject<wire::NodeInfo>(),
    reply_subject<wire::PortInfo>(),
};

// The bits of the scene. The two lowest choose the fabric.
constexpr std::uint8_t kAfterAnotherMaster = 4;
constexpr std::uint8_t kWithPeer = 8;
constexpr std::uint8_t kWithCableFault = 16;
constexpr std::uint8_t kWithQuestions = 32;

sim::Topology fabric_of_scene(std::uint8_t scene) {
  if (scene % 4 == 1) return sim::back_to_back();
  if (scene % 4 != 2) return small_fabric();
  sim::Topology ring = sim::torus(3, 1, 1, 1);
  ring.set_origin(ring.endport(0));
  return ring;
}

void change_fabric(Tapped& sm) {
  sim::Fabric& fabric = sm.world().fabric();
  const std::vector<sim::PortRef> trunks = sim::trunks(fabric.topology());
  const sim::PortRef cable = trunks.empty() ? fabric.endport("h1") : trunks.front();
  fabric.unlink(cable);
  run_for(sm.world(), 300ms);
  fabric.relink(cable);
  fabric.reboot(fabric.id("h1"));
  run_for(sm.world(), 700ms);
}

// What it has been told must be fit to show.
void ask_about_fabric(Tapped& sm) {
  Console console(sm);
  console.ask_everything();
  SaAudit audit(sm);
  for (const wire::AttributeId attribute :
       {wire::NodeRecord::kAttribute, wire::PortInfoRecord::kAttribute, wire::LinkRecord::kAttribute,
        wire::PathRecord::kAttribute, wire::GuidInfoRecord::kAttribute, wire::PKeyTableRecord::kAttribute,
        wire::SlToVlRecord::kAttribute, wire::VlArbitrationRecord::kAttribute,
        wire::LinearTableRecord::kAttribute, wire::MulticastTableRecord::kAttribute})
    audit.read_table(attribute);
  audit.excuse_unanswered();
  run_for(sm.world(), 100ms);
  audit.require_sound_replies();
}

}  // namespace

void fuzz_smp_replies(std::string_view input) {
  Script script(input);
  config::Config config = config_with(script.byte());
  config.health.poll_interval = 1s;
  config.subnet.sweep_interval = 1s;
  config.metrics.per_port = true;
  const std::uint8_t scene = script.byte();
  support::World world(fabric_of_scene(scene));
  const sim::PortRef origin = world.fabric().topology().origin();
  if ((scene & kAfterAnotherMaster) != 0) Tapped(world, origin, config).require_master();

  config.election.priority = 1;
  Tapped sm(world, origin, config);
  sm.tamper = Tampering(script, kReplySubjects);
  config.election.priority = 0;
  std::optional<Tapped> peer;
  if ((scene & kWithPeer) != 0) peer.emplace(world, world.fabric().endport("h1"), config);
  run_for(world, 1700ms);
  if ((scene & kWithCableFault) != 0) change_fabric(sm);
  if ((scene & kWithQuestions) != 0) ask_about_fabric(sm);
  sm.require_clean_stop();
}

Inputs smp_reply_seeds() {
  using enum Damage::Kind;
  Inputs seeds;
  for (std::size_t subject = 0; subject < kReplySubjects.size(); ++subject) {
    const wire::AttributeId attribute = kReplySubjects[subject].attribute;
    const bool is_about_vls =
        attribute == wire::SlToVl::kAttribute || attribute == wire::VlArbitrationBlock::kAttribute;
    const std::size_t features = is_about_vls ? kWithQos : subject % kWithQos;
    const int peer = attribute == wire::SmInfo::kAttribute ? kWithPeer : 0;
    const std::string lie_once = script_of(subject, 0, 1, 1, 0, 3, kOnes, 0);
    const std::string lie_always = script_of(subject, 3, 0, 0, 0, 12, kGuid, 0);
    const std::string drop_some = script_of(subject, 0, 2, 3, 0, 0, kNone, 0);
    seeds.push_back(script_of(features, peer | kAfterAnotherMaster) + lie_once);
    seeds.push_back(script_of(features, peer | kWithQuestions) + lie_always);
    seeds.push_back(
        script_of(features, peer | kWithCableFault | subject % 4).append(drop_some).append(lie_once));
  }
  return seeds;
}

}  // namespace ibsmd::fuzz
