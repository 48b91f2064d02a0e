// The patches of a view file. The rest of the file is made to fit them.

#include "daemon/ha/state/checksum.hpp"
#include "tests/fuzz/sa_requests.hpp"

namespace ibsmd::fuzz {
namespace {

// The mark, the time and the number of pieces.
constexpr std::size_t kViewHeadSize = 20;

std::shared_ptr<support::MemoryStorage> disk_of_a_stopped_master(support::World& world) {
  auto disk = std::make_shared<support::MemoryStorage>();
  Tapped sm(world, world.fabric().endport("h0"), config_with(0), disk);
  sm.require_master();
  register_hosts(world);
  sm.require_clean_stop();
  return disk;
}

}  // namespace

void fuzz_stored_view(std::string_view input) {
  support::World world(small_fabric());
  const auto disk = disk_of_a_stopped_master(world);
  const daemon::ByteString patches(input.begin(), input.end());
  const daemon::ByteView head = daemon::ByteView(disk->view_file.value()).first(kViewHeadSize);
  disk->view_file = daemon::ByteWriter().put(head, daemon::checksum(patches), patches).take();

  Tapped sm(world, world.fabric().endport("h0"), config_with(0), disk);
  // While no table is read, the SA has only that view.
  sm.tamper = [](vendor::Message& message) {
    return message.mad[wire::Mad::kAttribute] != wire::LftBlock::kAttribute;
  };
  run_for(world, 10ms);
  if (sm.manager().log().find("the SA answers from") != std::string::npos) {
    SaAudit audit(sm);
    for (const wire::AttributeId attribute :
         {wire::PathRecord::kAttribute, wire::NodeRecord::kAttribute, wire::LinkRecord::kAttribute,
          wire::PortInfoRecord::kAttribute, wire::PKeyTableRecord::kAttribute,
          wire::LinearTableRecord::kAttribute})
      audit.read_table(attribute);
    audit.require_sound_replies();
  }
  sm.tamper = nullptr;
  sm.require_recovery();
  sm.require_clean_stop();
}

Inputs stored_view_seeds() {
  support::World world(small_fabric());
  const daemon::ByteString file = disk_of_a_stopped_master(world)->view_file.value();
  return {std::string(file.begin() + kViewHeadSize + sizeof(std::uint32_t), file.end())};
}

}  // namespace ibsmd::fuzz
