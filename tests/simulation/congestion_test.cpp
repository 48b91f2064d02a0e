#include <gmock/gmock.h>
#include <infiniband/mad.h>

#include "config/opensm/options.hpp"
#include "config/yaml/yaml.hpp"
#include "daemon/problems.hpp"
#include "tests/simulation/cluster.hpp"
#include "vendor/topology/generators.hpp"

namespace ibsmd::support {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using wire::Mad;

constexpr std::string_view kCongestionConf = R"(
congestion_control TRUE
cc_key 0x0000000000000cc0
cc_max_outstanding_mads 500
cc_sw_cong_setting_control_map 0x1F
cc_sw_cong_setting_victim_mask 0x000000000000000000000000000000000000000000000001000000000000001E
cc_sw_cong_setting_credit_mask 0x200
cc_sw_cong_setting_threshold 0x0F
cc_sw_cong_setting_packet_size 8
cc_sw_cong_setting_credit_starvation_threshold 0x03
cc_sw_cong_setting_credit_starvation_return_delay 2:77
cc_sw_cong_setting_marking_rate 10
cc_ca_cong_setting_port_control 0x0001
cc_ca_cong_setting_control_map 0x8001
cc_ca_cong_setting_ccti_timer 0 150
cc_ca_cong_setting_ccti_increase 0 1
cc_ca_cong_setting_trigger_threshold 0 2
cc_ca_cong_setting_ccti_min 0 3
cc_ca_cong_setting_ccti_timer 15 300
cc_ca_cong_setting_ccti_increase 15 4
cc_ca_cong_setting_trigger_threshold 15 5
cc_ca_cong_setting_ccti_min 15 6
cc_cct 0:0,1:5,3:16383
)";

// Keeps every packet of the class that is sent.
class CongestionTap final : public vendor::Port {
 public:
  CongestionTap(std::unique_ptr<vendor::Port> inner, std::vector<Mad>& sent)
      : inner_(std::move(inner)), sent_(sent) {}

  const vendor::PortIdentity& identity() const override { return inner_->identity(); }
  void claim_is_sm() override { inner_->claim_is_sm(); }
  vendor::ReceiveResult receive(vendor::Message& into) override { return inner_->receive(into); }
  void when_readable(std::function<void()> handler) override { inner_->when_readable(std::move(handler)); }
  vendor::SendResult send(const vendor::Address& to, std::span<const std::uint8_t> bytes,
                          vendor::Patience patience) override {
    if (bytes[1] == IB_CC_CLASS) sent_.push_back(Mad::from(bytes));
    return inner_->send(to, bytes, patience);
  }

 private:
  std::unique_ptr<vendor::Port> inner_;
  std::vector<Mad>& sent_;
};

// libibmad's reading of the attribute in a packet, from this byte of it on.
std::vector<std::uint32_t> decoded(const Mad& mad, std::size_t offset,
                                   std::initializer_list<MAD_FIELDS> fields) {
  alignas(8) Mad from_there = Mad::from(std::span(mad.bytes).subspan(IB_CC_DATA_OFFS + offset));
  std::vector<std::uint32_t> values;
  for (const MAD_FIELDS field : fields) values.push_back(mad_get_field(from_there.bytes.data(), 0, field));
  return values;
}

// As ibccquery prints a mask, without its leading zeros.
std::string decoded_mask(Mad mad, MAD_FIELDS field) {
  std::array<std::uint8_t, 32> mask{};
  std::array<char, 100> text{};
  mad_get_array(mad.bytes.data(), IB_CC_DATA_OFFS, field, mask.data());
  const std::string digits = mad_dump_val(field, text.data(), text.size(), mask.data());
  return digits.substr(digits.find_first_not_of('0'));
}

struct CongestionControl : testing::Test {
  CongestionControl() {
    config::Draft draft;
    config::read_opensm_conf(kCongestionConf, {draft});
    EXPECT_TRUE(draft.mistakes.empty() && draft.warnings.empty());
    config = draft.config;
    for (sim::NodeId node = 0; node < fabric.nodes().size(); ++node) fabric.faults(node).cc_key = Key(0xCC0);
  }

  void start() {
    const auto tap = [this](std::unique_ptr<vendor::Port> port) {
      return std::make_unique<CongestionTap>(std::move(port), sent);
    };
    manager.emplace(cluster, fabric.endport("h0"), config, Mode::kManage, nullptr, tap);
    cluster.settle();
  }
  std::vector<Mad> sets_of(unsigned attribute) const {
    std::vector<Mad> sets = sent;
    std::erase_if(sets, [=](const Mad& mad) {
      return mad[Mad::kMethod] != wire::Method::kSet || mad[Mad::kAttribute].value != attribute;
    });
    return sets;
  }
  const sim::SparseTables& held_by(std::string_view node) {
    static const sim::SparseTables blank;
    return fabric.port(node).sparse ? *fabric.port(node).sparse : blank;
  }
  unsigned timer_of(std::string_view host) {
    return held_by(host).adapter_congestion.entry(15)[wire::CaCongestionEntry::kTimer];
  }
  std::string problems() {
    std::string texts;
    for (const daemon::Problem& problem : find_problems(manager->daemon())) texts += problem.text;
    return texts;
  }

  Cluster cluster{sim::leaf_spine(2, 2, 2)};
  sim::Fabric& fabric = cluster.fabric();
  config::Config config;
  std::vector<Mad> sent;
  std::optional<Manager> manager;
};

TEST_F(CongestionControl, EachOptionIsWhereLibibmadFindsIt) {
  start();
  EXPECT_EQ(problems(), "");
  const std::vector<Mad> to_switches = sets_of(IB_CC_ATTR_SWITCH_CONGESTION_SETTING);
  ASSERT_EQ(to_switches.size(), 4U);
  Mad mad = to_switches[0];
  EXPECT_EQ(mad_get_field(mad.bytes.data(), 0, IB_MAD_CLASSVER_F), 2U);
  EXPECT_EQ(mad_get_field64(mad.bytes.data(), 0, IB_CC_CCKEY_F), 0xCC0U);
  EXPECT_THAT(
      decoded(mad, 0,
              {IB_CC_SWITCH_CONGESTION_SETTING_CONTROL_MAP_F, IB_CC_SWITCH_CONGESTION_SETTING_THRESHOLD_F,
               IB_CC_SWITCH_CONGESTION_SETTING_PACKET_SIZE_F, IB_CC_SWITCH_CONGESTION_SETTING_CS_THRESHOLD_F,
               IB_CC_SWITCH_CONGESTION_SETTING_CS_RETURN_DELAY_F,
               IB_CC_SWITCH_CONGESTION_SETTING_MARKING_RATE_F}),
      ElementsAre(0x1F, 15, 8, 3, 0x8000 + 77, 10));
  EXPECT_EQ(decoded_mask(mad, IB_CC_SWITCH_CONGESTION_SETTING_VICTIM_MASK_F), "1000000000000001e");
  EXPECT_EQ(decoded_mask(mad, IB_CC_SWITCH_CONGESTION_SETTING_CREDIT_MASK_F), "200");

  const std::vector<Mad> to_hosts = sets_of(IB_CC_ATTR_CA_CONGESTION_SETTING);
  ASSERT_EQ(to_hosts.size(), 4U);
  EXPECT_THAT(
      decoded(to_hosts[0], 0,
              {IB_CC_CA_CONGESTION_SETTING_PORT_CONTROL_F, IB_CC_CA_CONGESTION_SETTING_CONTROL_MAP_F}),
      ElementsAre(1, 0x8001));
  const auto entry = {IB_CC_CA_CONGESTION_ENTRY_CCTI_TIMER_F, IB_CC_CA_CONGESTION_ENTRY_CCTI_INCREASE_F,
                      IB_CC_CA_CONGESTION_ENTRY_TRIGGER_THRESHOLD_F, IB_CC_CA_CONGESTION_ENTRY_CCTI_MIN_F};
  EXPECT_THAT(decoded(to_hosts[0], 4, entry), ElementsAre(150, 1, 2, 3));
  EXPECT_THAT(decoded(to_hosts[0], 4 + 15 * 8, entry), ElementsAre(300, 4, 5, 6));

  const std::vector<Mad> tables = sets_of(IB_CC_ATTR_CONGESTION_CONTROL_TABLE);
  ASSERT_EQ(tables.size(), 4U);
  EXPECT_THAT(decoded(tables[0], 0, {IB_CC_CONGESTION_CONTROL_TABLE_CCTI_LIMIT_F}), ElementsAre(2));
  const auto delay = {IB_CC_CONGESTION_CONTROL_TABLE_ENTRY_CCT_SHIFT_F,
                      IB_CC_CONGESTION_CONTROL_TABLE_ENTRY_CCT_MULTIPLIER_F};
  EXPECT_THAT(decoded(tables[0], 6, delay), ElementsAre(1, 5));
  EXPECT_THAT(decoded(tables[0], 8, delay), ElementsAre(3, 16383));

  EXPECT_EQ(timer_of("h3"), 300U);
  EXPECT_TRUE(held_by("spine1").switch_congestion[wire::SwitchCongestionSetting::kVictimMask].contains(64));
}

TEST_F(CongestionControl, ItsYamlIsReadableAndReadsBackEqual) {
  const std::string yaml = config::to_yaml(config);
  EXPECT_THAT(yaml, testing::AllOf(HasSubstr("victim_ports: [1-4, 64]"), HasSubstr("adapter_sls: [0, 15]"),
                                   HasSubstr(R"(ccti_timer: ["0:150", "15:300"])")));
  config::Draft draft;
  config::read_yaml(yaml, {draft});
  EXPECT_EQ(draft.config, config);
}

TEST_F(CongestionControl, SendsNothingUnlessEnabled) {
  config.congestion.enabled = false;
  start();
  EXPECT_TRUE(sent.empty());
}

TEST_F(CongestionControl, ASingleRunWaitsForIt) {
  for (const int exit_code : {0, 1}) {
    Manager& once = cluster.start(config, "h0", Mode::kOnce);
    ASSERT_TRUE(cluster.run_until([&] { return !once.is_running(); }));
    EXPECT_EQ(once.daemon().exit_code(), exit_code) << once.log();
    EXPECT_EQ(timer_of("h3"), 300U);
    once.kill();
    fabric.faults(fabric.id("h2")).cc_key = Key(0xBAD);
  }
}

TEST_F(CongestionControl, OnlyDifferencesAreSet) {
  start();
  sent.clear();
  start();
  EXPECT_EQ(sent.size(), 12U);
  EXPECT_TRUE(
      std::ranges::all_of(sent, [](const Mad& mad) { return mad[Mad::kMethod] == wire::Method::kGet; }));

  fabric.reboot(fabric.id("h2"));
  cluster.settle();
  EXPECT_EQ(timer_of("h2"), 300U);
  EXPECT_EQ(sets_of(IB_CC_ATTR_CA_CONGESTION_SETTING).size(), 1U);

  config.congestion.table.resize(65, wire::congestion_delay(1, 9));
  manager->reload(config);
  cluster.settle();
  EXPECT_EQ(held_by("h1").congestion_table[1][wire::CongestionTableBlock::kDelays].at(0),
            wire::congestion_delay(1, 9));
  EXPECT_EQ(sets_of(IB_CC_ATTR_SWITCH_CONGESTION_SETTING).size(), 0U);
}

TEST_F(CongestionControl, WhatAnotherToolChangesIsPutBack) {
  start();
  fabric.port("h1").sparse->adapter_congestion = {};
  manager->daemon().manager().demand(sm::SubnetManager::Demand::kHeavySweep);
  cluster.settle();
  EXPECT_EQ(timer_of("h1"), 300U);
  fabric.port("h1").sparse->adapter_congestion = {};
  cluster.run_for(26min);
  EXPECT_EQ(timer_of("h1"), 300U);
}

TEST_F(CongestionControl, ASilentDeviceIsAProblemAndHoldsUpNoRepair) {
  fabric.faults(fabric.id("leaf1")).cc_key = Key(0xBAD);
  start();
  fabric.unlink(fabric.at("leaf0", 3));
  cluster.run_for(100ms);
  EXPECT_TRUE(cluster.sound());
  fabric.relink(fabric.id("leaf0"));
  cluster.run_for(10s);
  EXPECT_THAT(problems(), HasSubstr("on 1 of the devices: leaf1 does not answer SwitchCongestionSetting"));
  fabric.faults(fabric.id("leaf1")).cc_key = Key();
  cluster.run_for(40s);
  EXPECT_EQ(problems(), "");
}

TEST_F(CongestionControl, ATableThatDoesNotFitIsAProblem) {
  config.congestion.table.resize(129);
  start();
  cluster.settle();
  EXPECT_THAT(problems(), testing::ContainsRegex("on 4 of the devices: h. refuses CongestionControlTable"));
}

}  // namespace
}  // namespace ibsmd::support
