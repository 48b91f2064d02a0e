#include <gmock/gmock.h>

#include "loading.hpp"

namespace ibsmd::config {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::StartsWith;

struct Difference {
  const char* text;
  const char* ours;
  const char* opensms;
};

auto gives_both(const Difference& difference) {
  return ElementsAre(
      AllOf(HasSubstr(difference.ours), HasSubstr(fmt::format("but OpenSM {}", difference.opensms))));
}

Draft draft_of_flag(const char* flag, std::string_view value) {
  return assemble({.flags = {{flag, std::string(value)}, {"-Q,--qos", ""}}});
}

Draft draft_of_file(const char* flag, std::string_view text) {
  return draft_of_flag(flag, ScratchFile(text).path());
}

TEST(BothReadings, AnOptionThatWouldChangeTheFabricIsRefused) {
  for (const Difference& each : std::vector<Difference>{
           {"no_partition_enforcement true", "no_partition_enforcement as TRUE", "takes it as FALSE"},
           {"reassign_lids yes", "reassign_lids as TRUE", "takes it as FALSE"},
           {"qos 1", "qos as TRUE", "takes it as FALSE"},
           {"allow_both_pkeys = TRUE", "as TRUE", "takes it as FALSE"},
           {"part_enforce OFF", "part_enforce as 'OFF'", "takes it as 'both'"},
           {"LMC 2", "lmc as '2'", "skips this line"},
           {"max_op_vls=2", "max_op_vls as '2'", "skips this line"},
           {"lmc = 1", "lmc as '1'", "skips this line"},
           {"subnet_prefix fec0:0000:0000:0001", "'fec0:0000:0000:0001'", "skips this line"},
       }) {
    EXPECT_THAT(mistakes_in(each.text), gives_both(each)) << each.text;
  }
  EXPECT_THAT(mistakes_in("lmc 1\nLMC 0"), gives_both({"", "lmc as '0'", "takes it as '1'"}));
  EXPECT_THAT(mistakes_in("m_key=0x5ec2e7"),
              ElementsAre(AllOf(HasSubstr("OpenSM skips"), Not(HasSubstr("5ec2e7")))));
}

TEST(BothReadings, AHarmlessOptionGetsAWarning) {
  for (const Difference& each : std::vector<Difference>{
           {"sweep_interval 30s", "as '30s'", "skips this line"},
           {"routing_engine FTREE,updn", "as 'FTREE,updn'", "takes it as 'updn'"},
           {"perfmgr true", "perfmgr as TRUE", "takes it as FALSE"},
           {"\xEF\xBB\xBFsm_priority 1", "a byte order mark", "skips or misreads"},
       }) {
    EXPECT_THAT(warnings_in(each.text), gives_both(each)) << each.text;
  }
  EXPECT_EQ(read("sweep_interval 30s").subnet.sweep_interval, std::chrono::seconds(30));
}

TEST(BothReadings, WhatComesToTheSameIsTakenInSilence) {
  EXPECT_THAT(
      warnings_in("reassign_lids false\r\nqos \"TRUE\" # on\r\nLMC 0\r\npart_enforce BOTH\r\nsm_sl 0x1\r\n"
                  "m_key_per_port no\r\n"),
      IsEmpty());
}

TEST(BothReadings, FlagsAreComparedToo) {
  EXPECT_THAT(lines_of(draft_of_flag("-Z,--part_enforce", "OFF").mistakes),
              gives_both({"", "as 'OFF'", "skips this flag"}));
  EXPECT_THAT(lines_of(draft_of_flag("--subnet_prefix", "fe80:0000:0000:0001").mistakes),
              gives_both({"", "fe80:0000", "takes it as '0x000000000000fe80'"}));
  EXPECT_THAT(lines_of(draft_of_flag("-s,--sweep", "5min").warnings),
              gives_both({"", "as '5min'", "takes it as '5'"}));
  EXPECT_THAT(draft_of_flag("-s,--sweep", "30s").warnings, IsEmpty());
}

TEST(BothReadings, PartitionsThatWouldChangeAreRefused) {
  for (const Difference& each : std::vector<Difference>{
           {"a=1, defmember=FULL : 0x21 ;", "'FULL' as full", "takes it as limited"},
           {"a=1 : 0x21=Both ;", "'Both' as both", "takes it as limited"},
           {"a=1, DefMember=full : 0x21 ;", "as defmember", "ignores it"},
           {"a=1, ipoib, MTU=5 : ALL ;", "'MTU' as mtu", "ignores it"},
           {"a=1, ipoib, q_key=5 : ALL ;", "as Q_Key", "ignores it"},
           {"a=1, INDX0 : ALL ;", "as indx0", "ignores it"},
           {"a=1 : all=full ;", "'all' as ALL", "rejects the whole file"},
           {"a=1 : switches ;", "all ports of that type", "rejects the whole file"},
           {"a=1 : MGID=ff12::1 ;", "as mgid", "rejects the whole file"},
           {"a=1 : defmember=full : ALL ;", "after the colon", "rejects the whole file"},
           {"a=1, indx0 : 0x21 ;\na=1 : 0x31 ;", "index 0 for all", "does so only"},
           {"a : 0x21 ;\nb=1 : 0x31 ;", "keep 'a' apart from the partition on line 2",
            "gives both the key 0x0001"},
       }) {
    EXPECT_THAT(lines_of(draft_of_file("-P,--Pconfig", each.text).mistakes), gives_both(each)) << each.text;
  }
}

TEST(BothReadings, OtherFilesGetAWarning) {
  const std::string long_line = "a=1 : 0x21," + std::string(5000, ' ') + "0x31 ;";
  for (const auto& [flag, each] : std::vector<std::pair<const char*, Difference>>{
           {"-P,--Pconfig", {"a=1, IPoIB : ALL ;", "as ipoib", "ignores it"}},
           {"-P,--Pconfig", {"a=1, sl=2 : ALL ;\na=1 : SELF ;", "keep SL 2", "goes back to SL 0"}},
           {"-P,--Pconfig", {"a=1, TClass=4 : mgid=ff12::1 ;", "partition's TClass", "gives it 0"}},
           {"-P,--Pconfig", {long_line.c_str(), "whole", "cuts it after 4094"}},
           {"-P,--Pconfig", {"a=1 : ALL ;\r\n", "a Windows line end", "rejects the whole file"}},
           {"-Y,--qos_policy_file",
            {"QOS-ULPS\ndefault : 1\nend-qos-ulps", "as a keyword", "rejects the whole"}},
           {"-Y,--qos_policy_file",
            {"qos-ulps\nIPoIB : 1\nend-qos-ulps", "no default level", "rejects the whole"}},
           {"-a,--root_guid_file", {"0x10,\n0x20,\n", "this GUID", "stops reading here"}},
       }) {
    const Draft draft = draft_of_file(flag, each.text);
    EXPECT_THAT(draft.mistakes, IsEmpty()) << each.text;
    EXPECT_THAT(lines_of(draft.warnings), gives_both(each)) << each.text;
  }
}

TEST(BothReadings, PartitionsThatOpenSmNeverAppliedDoNotDivideAFabricUnasked) {
  const ScratchFile partitions("# tenants\r\nred=1 : 0x21=full ;\r\n");
  const std::string conf = "partition_config_file " + partitions.path();
  EXPECT_THAT(mistakes_in(conf), ElementsAre(StartsWith("2: ibsmd would read past a Windows line end")));
  partitions.write("Default=0x7fff, ipoib : ALL=full ;\r\n");
  EXPECT_THAT(mistakes_in(conf), IsEmpty());
}

TEST(NodeNames, NeverStopAStart) {
  const ScratchFile names("0x10 \"spine\"\n<guid> \"on order\"\n0x20 \"open\n0x30, leaf\n");
  const std::string conf = "node_name_map_name " + names.path();
  EXPECT_EQ(read(conf).node_names,
            (std::map<Guid, std::string>{{Guid(0x10), "spine"}, {Guid(0x30), "leaf"}}));
  EXPECT_THAT(warnings_in(conf),
              ElementsAre(StartsWith("2: this line is skipped"), StartsWith("3: this line is skipped")));
  names.write("\x01");
  EXPECT_THAT(warnings_in(conf), ElementsAre(HasSubstr("control character")));
  EXPECT_THAT(warnings_in("node_name_map_name /no/such/file"), ElementsAre(HasSubstr("No such file")));
  EXPECT_THAT(warnings_in("log: {node_names_file: /}"), ElementsAre(HasSubstr("Is a directory")));
  EXPECT_EQ(read("log: {node_names: {soon: a, 0x10: b}}").node_names,
            (std::map<Guid, std::string>{{Guid(0x10), "b"}}));
}

TEST(OpenSmConf, WhatASiteWillLoseIsSaid) {
  for (const auto& [line, loss] : std::vector<std::pair<const char*, const char*>>{
           {"sharp_enabled 2", "SHARP"},
           {"ar_mode 1", "routes are static"},
           {"held_back_sw_file /a", "will carry traffic"},
           {"hm_sw_flapping_action isolate", "no port need be shut down"},
           {"sa_pr_full_world_queries_allowed FALSE", "a query for all paths"},
           {"qos_high_limit 4", "while QoS is off"},
       }) {
    EXPECT_THAT(warnings_in(line), ElementsAre(AllOf(StartsWith("1: "), HasSubstr(loss)))) << line;
  }
  EXPECT_THAT(warnings_in("virt_enabled 0\nar_mode 3\nhm_sw_flapping_action report"), IsEmpty());
  EXPECT_THAT(mistakes_in("sm_inactive TRUE"), ElementsAre(HasSubstr("would manage the fabric")));
}

TEST(OpenSmConf, WithoutThePerformanceManagerNoCounterIsCleared) {
  EXPECT_EQ(read("perfmgr FALSE\nperfmgr_sweep_time_s 180").health, Health{.reset_full_counters = false});
  EXPECT_TRUE(read("perfmgr TRUE").health.reset_full_counters);
  EXPECT_TRUE(load({.file = ScratchFile("perfmgr FALSE").path(), .flags = {{"--perfmgr", ""}}})
                  .config.health.reset_full_counters);
}

}  // namespace
}  // namespace ibsmd::config
