// Options of OpenSM's that name lists of ports and routers, and those that depend on others.

#include <gmock/gmock.h>

#include "loading.hpp"

namespace ibsmd::config {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

TEST(SiteFiles, GiveTheOrderTheClassesAndTheRouters) {
  const ScratchFile order("0x3\n# rack 2\n\n0x1 h1\n");
  const ScratchFile compute("0x5\r\n");
  const ScratchFile storage("0x7\n");
  const ScratchFile routes(
      "# prefix router\n0xFEC0000000000001\t21\nfec0000000000002 *\n* 0x22 # the rest\n");
  const ScratchFile conf(fmt::format("guid_routing_order_file {}\ncn_guid_file {}\nprefix_routes_file {}\n",
                                     order.path(), compute.path(), routes.path()));
  const Loaded loaded = load({.file = conf.path(), .flags = {{"-G,--io_guid_file", storage.path()}}});
  EXPECT_THAT(lines_of(loaded.warnings), IsEmpty());
  EXPECT_THAT(loaded.config.routing.order, ElementsAre(Guid(3), Guid(1)));
  EXPECT_THAT(loaded.config.routing.compute_ports, ElementsAre(Guid(5)));
  EXPECT_THAT(loaded.config.routing.io_ports, ElementsAre(Guid(7)));
  const std::vector<PrefixRoute> wanted{
      {0xFEC0'0000'0000'0001, Guid(0x21)}, {0xFEC0'0000'0000'0002}, {0, Guid(0x22)}};
  EXPECT_EQ(loaded.config.subnet.prefix_routes, wanted);
  EXPECT_EQ(
      read(
          "subnet:\n  prefix_routes: [0xfec0000000000001 via 0x21, 0xfec0000000000002 via any, ANY via 0x22]")
          .subnet.prefix_routes,
      wanted);
}

TEST(SiteFiles, OneThatIsMissingStopsNothingThatOpenSmWouldRun) {
  EXPECT_THAT(warnings_in("io_guid_file /no/such/file"), ElementsAre(HasSubstr("does not exist; supply it")));
  EXPECT_THAT(warnings_in("prefix_routes_file /no/opensm/prefix-routes.conf"), IsEmpty());
  EXPECT_THAT(mistakes_in("routing:\n  io_ports_file: /no/such/file"),
              ElementsAre(HasSubstr("does not exist")));
}

TEST(SiteFiles, ABadRouteIsNamedByItsLine) {
  const ScratchFile routes("* *\n0xfec0000000000001\n0x1 0x2 more\nfe80:: 0x1\n");
  const auto bad_lines = ElementsAre(HasSubstr("2: a route cannot be"), HasSubstr("4: a route"));
  EXPECT_THAT(mistakes_in("subnet:\n  prefix_routes_file: " + routes.path()), bad_lines);
  // OpenSM runs on with the other lines.
  EXPECT_THAT(warnings_in("prefix_routes_file " + routes.path()), bad_lines);
  EXPECT_EQ(read("prefix_routes_file " + routes.path()).subnet.prefix_routes.size(), 2U);
}

TEST(DependentOptions, AreTakenAsGeneratedFilesWriteThem) {
  const std::string generated =
      "congestion_control FALSE\ncc_max_outstanding_mads 500\ncc_sw_cong_setting_victim_mask 0x" +
      std::string(64, '0') +
      "\ncc_sw_cong_setting_credit_starvation_return_delay 0:0\ncc_ca_cong_setting_ccti_timer 0 0\ncc_cct "
      "(null)\n"
      "fdr10 255\nforce_link_speed_ext2 7\nm_key_per_port FALSE\ndaemon FALSE\n";
  EXPECT_THAT(warnings_in(generated), IsEmpty());
  EXPECT_EQ(read(generated), Config{.congestion = {.window = 500}});
  EXPECT_EQ(read("fdr10 2\nforce_link_speed_ext2 1").links,
            (Links{.extended_speeds2 = 1, .fdr10 = Fdr10::kDisabled}));
}

TEST(DependentOptions, SayWhenTheyWouldDoNothingOrHarm) {
  EXPECT_THAT(warnings_in("cc_sw_cong_setting_threshold 5"),
              ElementsAre(HasSubstr("no effect while it is off")));
  EXPECT_THAT(warnings_in("congestion_control TRUE"), ElementsAre(HasSubstr("says what to set")));
  EXPECT_THAT(warnings_in("cc_ca_cong_setting_ccti_min 16 1"),
              ElementsAre(HasSubstr("an SL, a space and a number")));
  EXPECT_THAT(mistakes_in("congestion_control TRUE\ncc_cct 4:1"), ElementsAre(HasSubstr("a shift (0 to 3)")));
  EXPECT_THAT(mistakes_in("sm_sl 0 cc_key 0x1234567"), ElementsAre(testing::Not(HasSubstr("1234567"))));
  EXPECT_THAT(warnings_in("routing_engine torus-2QoS"), ElementsAre(HasSubstr("add -Q")));
  EXPECT_THAT(warnings_in("routing_engine torus-2QoS\nqos TRUE\nqos_sl2vl 0,1"),
              ElementsAre(HasSubstr("is ignored")));
  EXPECT_THAT(mistakes_in("m_key_per_port TRUE"), ElementsAre(HasSubstr("write a secret m_key")));
  EXPECT_THAT(mistakes_in("m_key_per_port TRUE\nm_key 0x77\nm_key_protection_level 2"),
              ElementsAre(HasSubstr("write 1")));
}

}  // namespace
}  // namespace ibsmd::config
