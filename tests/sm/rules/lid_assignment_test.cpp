#include "sm/lid/lid_assignment.hpp"

#include <gmock/gmock.h>

namespace ibsmd::sm {
namespace {

using testing::ElementsAre;
using wire::NodeInfo;

// Three hosts on a switch. Their GUIDs are 1 to 3 in the order of its ports, and its own is 4.
class LidAssignment : public testing::Test {
 protected:
  LidAssignment() {
    const NodeIndex leaf = add(4, wire::NodeType::kSwitch);
    set_capacity(100);
    for (const std::uint64_t guid : {3, 1, 2}) {
      const NodeIndex host = add(guid, wire::NodeType::kAdapter);
      subnet.link(subnet.port_at(host, 1), subnet.port_at(leaf, guid));
    }
    subnet.set_local_port(port(1));
  }

  NodeIndex add(std::uint64_t guid, wire::NodeType type) {
    const bool is_switch = type == wire::NodeType::kSwitch;
    NodeInfo info;
    info.set(NodeInfo::kNodeGuid, Guid(guid))
        .set(NodeInfo::kType, type)
        .set(NodeInfo::kPortCount, is_switch ? 3 : 1);
    const NodeIndex node = subnet.add_node(info);
    subnet.add_endport(subnet.port_at(node, is_switch ? 0 : 1), Guid(guid));
    return node;
  }
  PortIndex port(std::uint64_t guid) const { return subnet.find_endport(Guid(guid)).value(); }
  void hold(std::uint64_t guid, std::uint16_t lid) {
    subnet[port(guid)].info.set(wire::PortInfo::kLid, Lid(lid));
  }
  void set_capacity(std::uint16_t lids) {
    subnet[subnet[port(4)].node].switch_info.set(wire::SwitchInfo::kLinearCap, lids);
  }

  // By GUID.
  std::vector<int> assign(std::uint8_t lmc = 0, bool renumber = false) {
    outcome = assign_lids(subnet, known, lmc, renumber);
    std::vector<int> lids(4);
    for (std::size_t index = 0; index < lids.size(); ++index) lids[index] = subnet[port(index + 1)].lid.value;
    return lids;
  }

  Subnet subnet;
  GuidToLid known;
  LidOutcome outcome;
};

TEST_F(LidAssignment, AColdFabricIsNumberedFromTheSmByCablingAndThenLeftAlone) {
  subnet.set_local_port(port(2));
  EXPECT_THAT(assign(), ElementsAre(2, 1, 3, 4));
  EXPECT_TRUE(outcome.has_changed);
  EXPECT_EQ(known.at(Guid(3)), Lid(3));
  hold(3, 50);
  EXPECT_THAT(assign(), ElementsAre(2, 1, 3, 4));
  EXPECT_FALSE(outcome.has_changed);
}

TEST_F(LidAssignment, AHeldLidBeatsAStoredOneWhichBeatsANewOne) {
  hold(1, 30);
  known = {{Guid(1), Lid(10)}, {Guid(2), Lid(20)}};
  EXPECT_THAT(assign(), ElementsAre(30, 20, 1, 2));
}

TEST_F(LidAssignment, OfTwoThatHoldTheSameLidItsStoredOwnerKeepsIt) {
  hold(1, 7);
  hold(3, 7);
  known = {{Guid(3), Lid(7)}};
  EXPECT_THAT(assign(), ElementsAre(1, 2, 7, 3));
}

TEST_F(LidAssignment, AnAbsentHostsLidIsTakenLast) {
  known = {{Guid(8), Lid(1)}, {Guid(9), Lid(2)}};
  set_capacity(6);
  EXPECT_THAT(assign(), ElementsAre(3, 4, 5, 1));
  EXPECT_FALSE(known.contains(Guid(8)));
  EXPECT_TRUE(known.contains(Guid(9)));
}

TEST_F(LidAssignment, HostsGetAlignedRangesAndSwitchesOneLid) {
  hold(2, 6);
  EXPECT_THAT(assign(2), ElementsAre(4, 8, 12, 1));
}

TEST_F(LidAssignment, NoLidLiesBeyondTheSmallestTable) {
  hold(1, 4);
  set_capacity(4);
  EXPECT_THAT(assign(), ElementsAre(1, 2, 3, 0));
  EXPECT_THAT(outcome.left_without, ElementsAre(port(4)));
}

TEST_F(LidAssignment, RenumberingIgnoresWhatIsHeldOrStored) {
  hold(1, 30);
  known = {{Guid(2), Lid(20)}};
  EXPECT_THAT(assign(0, true), ElementsAre(1, 2, 3, 4));
}

}  // namespace
}  // namespace ibsmd::sm
