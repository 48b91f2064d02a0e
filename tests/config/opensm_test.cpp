#include <set>

#include <gmock/gmock.h>

#include "config/opensm/options.hpp"
#include "config/options.hpp"
#include "config/text.hpp"
#include "config/vl_safety.hpp"
#include "config/yaml/yaml.hpp"
#include "loading.hpp"

namespace ibsmd::config {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::StartsWith;

constexpr const char* kPartitionsFlag = "-P,--Pconfig";
constexpr const char* kPolicyFlag = "-Y,--qos_policy_file";

// What comes of giving a file with this text to `flag`, with QoS on.
Draft draft_with(const char* flag, std::string_view text) {
  const ScratchFile file(text);
  Draft draft = assemble({.flags = {{flag, file.path()}, {"-Q,--qos", ""}}});
  if (draft.mistakes.empty()) {
    EXPECT_EQ(read(to_yaml(draft.config)), draft.config) << text;
  }
  return draft;
}

std::vector<Partition> partitions_in(std::string_view text) {
  return finish(draft_with(kPartitionsFlag, text)).config.partitions.list.value();
}

TEST(PartitionsConf, MergesDefinitionsInOrder) {
  const auto list = partitions_in(
      "red=0x8010, indx0, sl=1, defmember=full : 0x21, 49, ALL_SWITCHES=limi,\n  SELF=both ;\n"
      "red, indx0, sl=1, defmember=limited : ALL_CAS, ALL_ROUTERS ; 0x20 : ;");
  const Partition red{"red",
                      PKey(0x10),
                      true,
                      Sl(1),
                      {{{.guids = {Guid(0x21), Guid(49)}}, Membership::kFull},
                       {{.switches = true}, Membership::kLimited},
                       {{.self = true}, Membership::kBoth},
                       {{.adapters = true, .routers = true}, Membership::kLimited}}};
  EXPECT_THAT(list, ElementsAre(red, Partition{.key = PKey(0x20)}));
}

TEST(PartitionsConf, MakesAGroupForEachScope) {
  const auto list = partitions_in(
      "Default, ipoib, mtu=5, rate=16, scope=2, scope=5 :\n mgid=ff12::1, Q_Key=0xBEEF, mtu=2, TClass=3, "
      "FlowLabel=4\n"
      " mgid=ff12:401b::2, mtu=1\n ALL ;");
  const Rate edr(100'000);
  EXPECT_EQ(list.at(0).key, PKey(0x7FFF));
  EXPECT_THAT(
      list.at(0).groups,
      ElementsAre(
          PartitionGroup{{}, 2, wire::Mtu::k4096, edr}, PartitionGroup{{}, 5, wire::Mtu::k4096, edr},
          PartitionGroup{Gid{0xFF12ULL << 48, Guid(1)}, 2, wire::Mtu::k512, edr, Sl(), 0xBEEF, 3, 4},
          PartitionGroup{Gid{0xFF12ULL << 48, Guid(1)}, 5, wire::Mtu::k512, edr, Sl(), 0xBEEF, 3, 4}));
}

TEST(PartitionsConf, AQKeyOfZeroLeavesIpoibItsOwn) {
  EXPECT_THAT(partitions_in("red=1, ipoib, Q_Key=0 : ALL ;").at(0).groups, ElementsAre(PartitionGroup{}));
}

TEST(PartitionsConf, AQuoteDoesNotBringACommentToLife) {
  EXPECT_THAT(partitions_in("rack19\"=1 : 0x21, NONE ; # old=1 : ALL=full ;").at(0).members,
              ElementsAre(PartitionMembers{{.guids = {Guid(0x21)}}, Membership::kLimited}));
}

TEST(PartitionsConf, AChosenKeyIsTheLowestThatIsFree) {
  const auto list = partitions_in("blue=1 : 0x31 ;\nred : 0x21 ;\ngreen=3 : 0x41 ;");
  EXPECT_EQ(list.at(1).key, PKey(2));
}

TEST(PartitionsConf, WarnsOfTwoNamesForOneKey) {
  const Draft draft = draft_with(kPartitionsFlag, "red=0x0010 : 0x21 ;\nblue=0x8010 : 0x31 ;");
  EXPECT_EQ(draft.config.partitions.list.value().size(), 1);
  EXPECT_THAT(lines_of(draft.warnings), ElementsAre(StartsWith("2: 'blue' and 'red' are one partition")));
}

TEST(PartitionsConf, AnSlNeedsQos) {
  const ScratchFile file("red=1, ipoib, sl=3 : ALL ;");
  const Loaded loaded = load({.flags = {{kPartitionsFlag, file.path()}}});
  EXPECT_THAT(loaded.config.partitions.list.value().at(0).groups, ElementsAre(PartitionGroup{}));
  EXPECT_THAT(lines_of(loaded.warnings), ElementsAre(HasSubstr("add -Q")));
}

TEST(PartitionsConf, EachMistakeIsRefusedWithItsLine) {
  const std::vector<std::pair<const char*, const char*>> cases{
      {"a=1 : 0x21\nb=2 : 0x31 ;", "no ';'"},
      {"a=1 : 0x21, b=2 : 0x31 ;", "no ';'"},
      {"a=1 : mgid=ff12::1\nb=2 : 0x31 ;", "no ';'"},
      {"a=1 : 0x21", "no ';'"},
      {"a=1 : 0x21 ; 0x31 ;", "outside any partition"},
      {"a=1 : 0x2c9O3 ;", "'0x2c9O3'"},
      {"a=1 : 0021 ;", "'0021'"},
      {"a=1 : 0x21 0x31 ;", "commas"},
      {"a=1 : ALL= ;", "full, limited or both"},
      {"a=1 : ALL=ful1 ;", "'ful1'"},
      {"a=0x10010 : ALL ;", "16 bits"},
      {"a=0x8000 : ALL ;", "16 bits"},
      {"a= : ALL ;", "16 bits"},
      {"a 0x10 : ALL ;", "lacks an '='"},
      {"a\t0x10 : ALL ;", "lacks an '='"},
      {"a=1 : mgid=ff12::1, ALL=full ;", "line without an mgid"},
      {"a=1 : 0x21 ; b=1 : 0x31 ; b : ALL ;", "write the key"},
      {"a=1 : 0x21 ; a=2 : 0x31 ; a : ALL ;", "write the key"},
      {"a=0x7fff : 0x21 ; a : ALL=full ;", "write the key"},
      {"a=1, rate=3 mtu=4 : ALL ;", "commas"},
      {"a=1, ipoib, scope=0 : ALL ;", "from 1 to 15"},
      {"a=1, ipiob : ALL ;", "unknown flag"},
      {"a=1, mtu=4096 : ALL ;", "from 1 to 5"},
      {"a=1 : mgid=fe80::1 ;", "multicast GID"},
      {"a=1 : mgid=ff12:401b:8002::1 ;", "another partition"},
  };
  for (const auto& [text, cause] : cases) {
    EXPECT_THAT(lines_of(draft_with(kPartitionsFlag, fmt::format("# tenants\n{}\n", text)).mistakes),
                ElementsAre(AllOf(StartsWith("2: "), HasSubstr(cause))))
        << text;
  }
  EXPECT_THAT(lines_of(draft_with(kPartitionsFlag, "# none\n").mistakes),
              ElementsAre(HasSubstr("no partition")));
}

TEST(PartitionsConf, FilesAsPeopleSaveThemReadAlike) {
  EXPECT_EQ(partitions_in("\xEF\xBB\xBFred\t= 0XAB , IPoIB : # x\r\n\tALL_CAS = full,\r\n0XcD;"),
            partitions_in("red=0xab,ipoib:ALL_CAS=full,0xcd;\n"));
}

TEST(PartitionsConf, TakesAThousandPartitionsOnOneLine) {
  std::string text;
  for (int key = 1; key <= 1000; ++key) {
    text += fmt::format("p{0}={0}:", key);
    for (int host = 0; host < 40; ++host) text += fmt::format("{:#x},", key * 40 + host);
    text += ";";
  }
  const ScratchFile file(text);
  const auto list = load({.flags = {{kPartitionsFlag, file.path()}}}).config.partitions.list.value();
  ASSERT_EQ(list.size(), 1000);
  EXPECT_EQ(list.back().members.at(0).ports.guids.back(), Guid(40'039));
}

TEST(QosPolicyConf, RulesComeBeforeProtocols) {
  const Qos qos = finish(draft_with(kPolicyFlag, R"(
    qos-ulps
      default : 1
      sdp, port-num 10-20 : 2
      iser : 3
      ipoib : 4
      any, source-target-port-guid 0x5 : 5
    end-qos-ulps
    port-groups
      port-group
        name: Big Disks
        port-guid: 0x1, 0x5 - 0x9
        port-name: nas[1] HCA-1/P2
        node-type: SWITCH, SELF
        partition: Default
      end-port-group
    end-port-groups
    QOS-LEVELS
      qos-level
        name: slow
        sl: 6
        mtu-limit: 3
        rate-limit: 3
        pkey: 0x7ffe-0x8001
      end-qos-level
    end-qos-levels
    qos-match-rules
      qos-match-rule
        use: backups: nightly
        destination: Big Disks
        qos-class: 7-9
        qos-class: 11
        qos-level-name: slow
      end-qos-match-rule
    end-qos-match-rules)"))
                      .config.qos;
  const QosPorts disks{{false, true, false, true, {Guid(1)}, {{Guid(5), Guid(9)}}, {"nas\\[1] HCA-1/P2"}},
                       {PKey(0x7FFF)}};
  const QosLevel slow{Sl(6), wire::Mtu::k1024, Rate(10'000), {}, {{0x7FFE, 0x7FFF}, {0, 1}}};
  EXPECT_EQ(qos.default_level, QosLevel{Sl(1)});
  EXPECT_THAT(qos.rules,
              ElementsAre(QosRule{.destination = disks, .qos_classes = {{7, 9}, {11, 11}}, .level = slow},
                          QosRule{.service_ids = {{0x1000A, 0x10014}}, .level = {Sl(2)}},
                          QosRule{.service_ids = {{0x1060CBC, 0x1060CBC}}, .level = {Sl(3)}},
                          QosRule{.pkeys = {{0x7FFF, 0x7FFF}}, .level = {Sl(4)}},
                          QosRule{.either_end = QosPorts{{.guids = {Guid(5)}}}, .level = {Sl(5)}}));
}

TEST(QosPolicyConf, ReportsEveryMistake) {
  const Draft draft =
      draft_with(kPolicyFlag,
                 "stray\nqos-match-rules\nqos-match-rule\nsource: nobody\nend-qos-match-rule\n"
                 "qos-ulps\nipoib : 16\nnfs : 1\nend-qos-ulps\n");
  EXPECT_THAT(lines_of(draft.mistakes),
              testing::UnorderedElementsAre(
                  StartsWith("1: 'stray' cannot stand"), StartsWith("2: qos-match-rules is not closed"),
                  StartsWith("3: this rule has no level"), StartsWith("4: no port-group is named"),
                  StartsWith("7: sl cannot be '16'"), StartsWith("8: a match cannot be 'nfs'")));
}

TEST(QosPolicyConf, TwoLevelsThatRanTogetherAreRefused) {
  const char* const text =
      "qos-levels\nqos-level\nname: a\nsl: 1\nname: b\nsl: 2\nend-qos-level\nend-qos-levels";
  EXPECT_THAT(lines_of(draft_with(kPolicyFlag, text).mistakes),
              ElementsAre(StartsWith("5: name is already given on line 3"), StartsWith("6: sl is already")));
}

TEST(QosPolicyConf, ASmallFileCannotGrowWithoutBound) {
  std::string guids;
  std::string names;
  for (int n = 1; n <= 1000; ++n) {
    guids += fmt::format("{},", n);
    names += "g,";
  }
  const std::string text =
      "port-groups\nport-group\nname: g\nport-guid: " + guids +
      "\nend-port-group\nend-port-groups\nqos-match-rules\nqos-match-rule\nsource: " + names;
  EXPECT_THAT(lines_of(draft_with(kPolicyFlag, text).mistakes),
              testing::Contains(HasSubstr("limit of 500000")));
}

TEST(GuidFiles, ReadNamesAndRoots) {
  const ScratchFile names("# map\n0x10 \"spine #1\" # top\n0x20\tleaf 2\n");
  EXPECT_EQ(read("node_name_map_name " + names.path()).node_names,
            (std::map<Guid, std::string>{{Guid(0x10), "spine #1"}, {Guid(0x20), "leaf 2"}}));
  EXPECT_THAT(lines_of(draft_with("-a,--root_guid_file", "0x10\n0x1O\n0x1, 0x2\n0x3 , 0x4").mistakes),
              ElementsAre(StartsWith("2: a GUID cannot be"), StartsWith("3: this line has two"),
                          StartsWith("4: this line has two")));
}

TEST(OpenSmConf, OptionsKeepOpenSmsMeanings) {
  const Config config = read(
      "m_key 10\nsm_key 0x10\nmax_op_vls 8\nmax_wire_smps 4 # few\nrouting_engine (null)\nqos_high_limit -1\n"
      "no_partition_enforcement TRUE\npart_enforce both\nqos_ca_sl2vl 0,1,2,\nlog_file "
      "/var/log/opensm.log\n");
  EXPECT_EQ(config.keys, (Keys{.sm_key = Key(16), .m_key = Key(10)}));
  EXPECT_EQ(config.smps.window, 4);
  EXPECT_EQ(config.partitions.enforcement, Enforcement::kOff);
  EXPECT_EQ(config.qos, (Qos{.adapters = {.sl_to_vl = {{0, 1, 2}}}}));
  EXPECT_EQ(config.links, Links{});
  EXPECT_EQ(config.routing, Routing{});
  EXPECT_EQ(config.log, Log{});
  EXPECT_EQ(read(to_yaml(config)), config);
}

TEST(OpenSmConf, AKeyThatOpenSmCouldNotReadIsNotTakenAsHexadecimal) {
  for (const char* line : {"m_key c0ffee", "sm_key 0089", "subnet_prefix fe80000000000000"}) {
    EXPECT_THAT(mistakes_in(line), ElementsAre(HasSubstr("write 0x"))) << line;
  }
}

TEST(OpenSmConf, DefaultPollingDoesNotSlowATakeover) {
  EXPECT_EQ(read("sminfo_polling_timeout 10000\npolling_retry_number 4").election, Election{});
  EXPECT_EQ(read("sminfo_polling_timeout 500").election, (Election{0, 500ms, 2s}));
  EXPECT_THAT(warnings_in("polling_retry_number 6"), ElementsAre(HasSubstr("will wait 1min")));
}

TEST(OpenSmConf, WhatIsIgnoredIsNamedUnlessAtItsDefault) {
  EXPECT_THAT(warnings_in("console OFF\nlash_start_vl 0x0\nsingle_thread TRUE\nm_key_per_port FALSE"),
              IsEmpty());
  EXPECT_THAT(warnings_in("console local\nsm_priorty 3\n"),
              ElementsAre(StartsWith("1: console is not supported"), HasSubstr("did you mean sm_priority?")));
}

TEST(OpenSmConf, WhatGuardsIsolationIsNeverIgnored) {
  for (const char* line :
       {"m_key_per_port TRUE", "tenants_policy_enabled TRUE", "partition_config_fle /a", "m_ky 0x5",
        "future_key_mode 2", "partition_config_file", "partition_config_file /no/such/file", "m_key (null)",
        "red=0x10 : ALL ;\nsa_key"}) {
    EXPECT_THAT(mistakes_in(fmt::format("lmc 0\n{}", line)), testing::Not(IsEmpty())) << line;
  }
}

TEST(OpenSmConf, OnlyItsMentionOfTheDefaultPartitionFileMayDangle) {
  const ScratchFile conf("partition_config_file /no/opensm/partitions.conf");
  const Loaded loaded = load({.file = conf.path()});
  EXPECT_EQ(loaded.config.partitions, Partitions{});
  EXPECT_THAT(lines_of(loaded.warnings), ElementsAre(HasSubstr("no partitions are given")));
  EXPECT_THAT(mistakes_with({.flags = {{kPartitionsFlag, "/no/opensm/partitions.conf"}}}),
              ElementsAre(HasSubstr("does not exist")));
}

TEST(OpenSmConf, PartitionsThatOpenSmWouldFindAreFound) {
  const ScratchFile conf("lmc 0");
  const fs::path folder = conf.path() + ".d";
  fs::create_directory(folder);
  std::ofstream(folder / "partitions.conf") << "red=1 : ALL ;";
  EXPECT_TRUE(load({.file = conf.path(), .opensm_folders = {folder}}).config.partitions.list);
  EXPECT_TRUE(load({.opensm_folders = {folder}, .succeeds_opensm = true}).config.partitions.list);
  EXPECT_FALSE(load({.opensm_folders = {folder}}).config.partitions.list);
  fs::remove_all(folder);
}

TEST(OpenSmConf, WhatIsWrittenIsKnownEvenIfItIsTheDefault) {
  const ScratchFile conf("max_op_vls 5\nm_key 0x0\n");
  const Provenance provenance = load({.file = conf.path()}).config.provenance;
  EXPECT_THAT(provenance.written, ElementsAre("keys.m_key", "links.max_lanes"));
  EXPECT_FALSE(provenance.has_no_file);
  EXPECT_TRUE(load({}).config.provenance.has_no_file);
}

TEST(Consistency, NamesWhatCannotWorkOnAFabric) {
  const std::vector<std::pair<const char*, const char*>> cases{
      {"force_link_speed 4", "without SDR"},
      {"vl_stall_count 0", "undefined"},
      {"leaf_vl_stall_count 0", "undefined"},
      {"m_key_protection_level 2", "protects nothing"},
      {"qos_ca_sl2vl 0,15\nqos TRUE\nsm_sl 1", "drops SL 1"},
      {"routing_engine file", "has no tables"},
      {"lfts_file /no/such/file\nrouting_engine file", "/no/such/file does not exist"},
  };
  for (const auto& [text, cause] : cases) {
    EXPECT_THAT(warnings_in(text), ElementsAre(AllOf(StartsWith("1: "), HasSubstr(cause)))) << text;
  }
  EXPECT_THAT(warnings_in("force_link_speed 5\nqos TRUE\nqos_sl2vl 0,15\nlfts_file /no/such/file"),
              IsEmpty());
  EXPECT_THAT(mistakes_in("subnet_prefix 0xff80000000000000"), ElementsAre(HasSubstr("multicast")));
}

TEST(OpenSmConf, WarnsOfKeysThatEveryoneCanRead) {
  const ScratchFile conf("m_key 0x77");
  EXPECT_THAT(load({.file = conf.path()}).warnings, IsEmpty());
  fs::permissions(conf.path(), fs::perms::others_read, fs::perm_options::add);
  EXPECT_THAT(lines_of(load({.file = conf.path()}).warnings), ElementsAre(HasSubstr("chmod o-r")));
}

std::vector<std::string> vl_mistakes_in(const std::string& text) {
  Draft draft =
      assemble({.file = ScratchFile(text).path(), .flags = {{"-Q,--qos", ""}}, .opensm_folders = {}});
  protect_routing_vls("dfsssp", draft);
  return lines_of(draft.mistakes);
}

TEST(VlSafety, RefusesWhatUndoesTheEnginesVls) {
  const std::vector<std::pair<const char*, const char*>> cases{
      {"qos_swe_sl2vl 0,1,2,3,4,5,6,6", "SLs 6 and 7 on one VL"},
      {"qos_sl2vl 0,1,2,15,4,5,6,7", "drops SL 3"},
      {"qos_sl2vl 0,4,1,5,2,6,3,7", "where links have 4"},
      {"qos_vlarb_low 1:8,2:8", "never serves VL 3"},
      {"qos.default_level: {sl: 0}", "forces an SL"},
      {"qos.rules: [{pkeys: 1, level: {sl: 1}}]", "forces an SL"},
      {"partitions.list: [{key: 1, sl: 1}]", "this partition forces"},
  };
  for (const auto& [text, cause] : cases) {
    EXPECT_THAT(vl_mistakes_in(text), ElementsAre(AllOf(StartsWith("1: "), HasSubstr(cause)))) << text;
  }
}

TEST(VlSafety, AllowsWhatKeepsThemApart) {
  for (const char* text :
       {"qos_sl2vl 1,0,3,2,5,4,7,6,15", "max_op_vls 2\nqos_sl2vl 0,1,15", "max_op_vls 1\nqos_sl2vl 0"}) {
    EXPECT_THAT(vl_mistakes_in(text), IsEmpty()) << text;
  }
}

// The guide's tables have rows of "| `NAME`, `NAME` | STATUS | NOTE |".
TEST(MigrationGuide, GivesEveryFlagAndOptionItsStatus) {
  const std::map<Support, std::string> words{{Support::kHonoured, "honoured"},
                                             {Support::kMeaningless, "no meaning"},
                                             {Support::kUnsupported, "unsupported"},
                                             {Support::kRefused, "refused"}};
  std::set<std::string> in_code;
  const auto add_flag = [&](std::string_view names, std::string_view option) {
    const std::string& word = words.at(opensm_statuses().find(option)->second.support);
    for (const auto name : split(names, ",")) in_code.insert(fmt::format("{}: {}", name, word));
  };
  for (const OpenSmFlag& flag : opensm_flags()) add_flag(flag.names, flag.option);
  for (const Option& option : options()) {
    if (!option.opensm_name.empty()) add_flag(option.flags, option.opensm_name);
  }
  for (const auto& [name, status] : opensm_statuses()) {
    if (!name.starts_with('-')) in_code.insert(fmt::format("{}: {}", name, words.at(status.support)));
  }

  const std::string guide =
      read_text_file(fs::read_symlink("/proc/self/exe").replace_filename("migrating-from-opensm.md"));
  std::set<std::string> in_guide;
  for (const std::string_view line : split(guide, "\n")) {
    const std::vector<std::string_view> cells = split(line, "|");
    if (!line.starts_with("| `") || cells.size() != 3) continue;
    for (const auto name : split(cells[0], "`, ")) in_guide.insert(fmt::format("{}: {}", name, cells[1]));
  }
  EXPECT_THAT(in_guide, testing::ContainerEq(in_code));
}

}  // namespace
}  // namespace ibsmd::config
