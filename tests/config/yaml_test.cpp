#include "config/yaml/yaml.hpp"

#include <set>

#include <gmock/gmock.h>

#include "config/options.hpp"
#include "loading.hpp"

namespace ibsmd::config {
namespace {

using namespace std::chrono_literals;
using namespace std::string_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

constexpr std::string_view kNothingAtItsDefault = R"(
port: {guid: 0x0002c90300a1b2c3, device: "null", number: 0}
election: {priority: 15, poll_interval: 0.25s, patience: 2 min}
smps: {window: 0x20, device_window: 2, timeout: 1500ms, retries: 010}
subnet: {prefix: "fec0:0000:0000:0001", lmc: 3, sm_sl: 4, subnet_timeout: 4s, sweep_interval: off}
links:
  max_lanes: 4
  switch_life_time: forever
  trunk_head_of_queue_life: 500ms
  edge_head_of_queue_life: 4.096us
  trunk_stall_count: 1
  edge_stall_count: 2
  phy_error_threshold: 3
  overrun_threshold: 4
keys: {sm_key: 0xffffffffffffffff, sa_key: 0}
log: {level: debug}
)";

TEST(Yaml, ReadsEachSettingIntoItsMember) {
  const Config config = read(kNothingAtItsDefault);
  EXPECT_EQ(config.port, (PortChoice{Guid(0x0002c90300a1b2c3), "null", 0}));
  EXPECT_EQ(config.election, (Election{15, 250ms, 2min}));
  EXPECT_EQ(config.smps, (Smps{32, 2, 1500ms, 10}));
  EXPECT_EQ(config.subnet, (Subnet{0xfec0000000000001, 3, Sl(4), 20, 0ms}));
  EXPECT_EQ(config.links, (Links{wire::Vls::k4, wire::Mtu::k4096, 20, 17, 0, 1, 2, 3, 4}));
  EXPECT_EQ(config.keys, (Keys{Key(~0ULL), Key(0)}));
  EXPECT_EQ(config.log.level, LogLevel::kDebug);
}

TEST(Yaml, WhatIsLeftOutKeepsItsDefault) {
  for (const char* yaml : {"\n", "# nothing\n", "---\n", "port:\n  # guid: 0x1\nlog: {}\n"}) {
    EXPECT_EQ(read(yaml), Config{}) << yaml;
  }
}

TEST(Yaml, AFileCutToNothingMayHaveLostItsPartitions) {
  EXPECT_TRUE(read("").provenance.has_no_file);
  EXPECT_THAT(warnings_in(""), ElementsAre(HasSubstr("is empty")));
  EXPECT_EQ(load({.file = "/dev/null"}).config, Config{});

  // As a reload finds what the shell made of -F <(...).
  std::array<int, 2> ends{};
  ASSERT_EQ(pipe(ends.data()), 0);
  close(ends[1]);
  EXPECT_TRUE(load({.file = fmt::format("/dev/fd/{}", ends[0])}).config.provenance.has_no_file);
  close(ends[0]);
}

TEST(Yaml, PrintedYamlReadsBackEqual) {
  Config config = read(kNothingAtItsDefault);
  for (std::uint8_t exponent = 0; exponent < 32; ++exponent) {
    config.subnet.subnet_timeout = exponent;
    config.links.switch_life_time = std::min<std::uint8_t>(exponent, 20);
    config.subnet.sweep_interval = 1234567ms * exponent;
    EXPECT_EQ(read(to_yaml(config)), config) << to_yaml(config);
  }
}

TEST(Yaml, TheExampleHoldsEverySettingAtItsDefault) {
  const auto example = std::filesystem::read_symlink("/proc/self/exe").replace_filename("ibsmd.yaml");
  EXPECT_EQ(load({.file = example}).config, Config{});
  EXPECT_EQ(read_text_file(example), to_yaml({}))
      << "write it again: ibsmd --state-dir . --print-config > config/ibsmd.yaml";
}

TEST(Yaml, FilesAsPeopleSaveThemReadAlike) {
  Config expected;
  expected.port.guid = Guid(0xAB);
  const std::vector<std::string> files{
      "# mine\r\nport:\r\n  guid: 0xab\r\n",
      "# mine\rport:\r  guid: 0xab\r",
      "\xEF\xBB\xBFport:\n  guid: 0xab",
      "port:\t\n\tguid:\t0xab\t# left\n",
      "port:\n\u00A0\u00A0guid:\u00A00xab\n",
      "Port:\n  GUID: 0XAB\n",
      "port.guid: '0xab'\n",
      "# " + std::string(100'000, 'x') + "\nport: {guid: 0xab}\n",
      "\xFF\xFEp\0o\0r\0t\0.\0g\0u\0i\0d\0:\0 \0\x30\0x\0a\0b\0"s,
  };
  for (const std::string& file : files) EXPECT_EQ(read(file), expected) << excerpt(file);
}

TEST(Yaml, ReportsEveryMistakeWithItsLineAndRemedy) {
  EXPECT_THAT(
      mistakes_in("election:\n  prority: 1\n  priority: 16\n  priority: 2\n  lmc: 1\n"
                  "smps:\n  timeout: 200\n  window: [1]\n  retries:\n"
                  "sm_priority: 1\nsubnet: 3\nlog:\n  colour: red\nlink:\n"),
      ElementsAre("2: unknown key 'election.prority'; did you mean 'priority', indented under 'election:'?",
                  "3: election.priority cannot be '16'; write a whole number from 0 to 15",
                  "4: election.priority is already given on line 3; keep one",
                  "5: unknown key 'election.lmc'; did you mean 'lmc', indented under 'subnet:'?",
                  "7: smps.timeout cannot be '200'; write a time with its unit, from 1ms to 1min",
                  "8: smps.window takes a single value; write a whole number from 1 to 1024",
                  "9: smps.retries has no value; write a whole number from 0 to 100",
                  "10: unknown key 'sm_priority'; did you mean 'priority', indented under 'election:'?",
                  StartsWith("11: subnet must hold lines of the form 'key: value'"),
                  StartsWith("13: unknown key 'log.colour'; the keys here are level"),
                  "14: unknown key 'link'; did you mean 'links', at the start of a line?"));
}

TEST(Yaml, RefusesValuesThatCouldBeMisread) {
  for (const char* line : {"port.guid: 1234567890",
                           "port.guid: 0x2c9O300",
                           "port.guid: 0x10000000000000000",
                           "port.number: 256",
                           "port.device: mlx5_0 1",
                           "subnet.lmc: -1",
                           "subnet.lmc: 1.0",
                           "subnet.lmc: 18446744073709551617",
                           "smps.window: 0",
                           "smps.timeout: off",
                           "smps.timeout: nans",
                           "smps.timeout: 1,5s",
                           "smps.timeout: -1s",
                           "subnet.sweep_interval: 10",
                           "subnet.sweep_interval: 1us",
                           "subnet.subnet_timeout: 18",
                           "subnet.subnet_timeout: forever",
                           "links.switch_life_time: 0",
                           "links.switch_life_time: 10s",
                           "links.max_lanes: 5",
                           "log.level: loud"}) {
    EXPECT_THAT(mistakes_in(line), ElementsAre(HasSubstr("cannot be"))) << line;
  }
}

TEST(Yaml, RefusesPatienceThatEndsBetweenPolls) {
  EXPECT_THAT(mistakes_in("election:\n  poll_interval: 10s\n"),
              ElementsAre(StartsWith("2: a standby that waits")));
}

TEST(Yaml, AMistypedKeyStaysSecret) {
  for (const char* text :
       {"keys: {sm_key: 0x5ec2e7O}", "keys: {m_key:0x5ec2e7}", "keys: {0x5ec2e7}",
        "keys:\n  m_key_lease: 1s\n    m_key 0x5ec2e7", "m_key 0x5ec2e7O", "lmc 0\nm_key0x5ec2e7 1",
        "lmc 0\n0x5ec2e7", "lmc 0 m_key 0x5ec2e7", "lmc 0\nmkey 0x5ec2e7"}) {
    EXPECT_THAT(mistakes_in(text), ElementsAre(testing::Not(HasSubstr("5ec2e7")))) << text;
  }
}

TEST(Yaml, RefusesWhatIsNotOneYamlDocument) {
  EXPECT_THAT(mistakes_in("log:\n  level: info\n   lmc: 1\n"),
              ElementsAre(StartsWith("3: this is not YAML")));
  EXPECT_THAT(mistakes_in("log:\n---\nport:\n"), ElementsAre(StartsWith("2: a second YAML document")));
  EXPECT_THAT(mistakes_in(",\n"), testing::SizeIs(1));
  EXPECT_THAT(mistakes_in("Default=0x7fff, ipoib\n"), ElementsAre(StartsWith("1: the file must hold lines")));
  EXPECT_THAT(mistakes_in("log:\n\0\0"s), ElementsAre(StartsWith("2: holds the control character '\\x00'")));
  EXPECT_THAT(mistakes_in("keys:\n  sm_key: \"0x2\n"), testing::SizeIs(1));
}

TEST(Yaml, SaysWhyAFileCannotBeRead) {
  EXPECT_THAT(mistakes_in_file("/no/such/file"), ElementsAre(HasSubstr("No such file")));
  EXPECT_THAT(mistakes_in_file("/"), ElementsAre(HasSubstr("Is a directory")));
}

TEST(Yaml, HoldsToItsLimits) {
  EXPECT_THAT(mistakes_in_file("/dev/zero"), ElementsAre(HasSubstr("limit of 16 MiB")));
  EXPECT_THAT(mistakes_in(std::string(5000, '[')), ElementsAre(HasSubstr("limit of 16 levels")));
  EXPECT_THAT(mistakes_in("log: &a [*a]"), ElementsAre(HasSubstr("inside its own anchor")));

  std::string doubling = "a0: &a0 x\n";
  for (int n = 1; n < 64; ++n) doubling += fmt::format("a{0}: &a{0} [*a{1}, *a{1}]\n", n, n - 1);
  EXPECT_THAT(mistakes_in(doubling), ElementsAre(HasSubstr("limit of 1024 KiB")));
  EXPECT_EQ(read("keys: {sm_key: &key 0x77, sa_key: *key}").keys.sa_key, Key(0x77));
}

constexpr std::string_view kStructures = R"(
links: {widths: [1x, 4x], speeds: unchanged, extended_speeds: none}
routing: {engines: [ftree, updn], roots: [0x10, 0x20], tables_file: "a: b"}
keys: {m_key: 0x77, m_key_protection: 2, m_key_lease: 1min}
log:
  node_names: {0x10: 'spine "1" \ #2'}
partitions:
  list:
    - name: red
      key: 0x8010
      index0: true
      sl: 1
      ipoib: {mtu: 4096, rate: 100Gb/s}
      groups: [{mgid: "ff12:401b::1", q_key: 0x5}]
      members:
        limited: all
        full: [self, 0x21, 0x30-0x3f, "red-* HCA-1/P1", {description: all}]
qos:
  enabled: true
  adapters: {high_limit: 4, low_arbitration: [0:64, 1:192], sl_to_vl: [0,1,2,3,4,5,6,7,0,1,2,3,4,5,6,15]}
  default_level: {sl: 2}
  rules:
    - destination: [switches, {partition: 0x10}]
      service_ids: [7-9, 11]
      level: {sl: 3, mtu_limit: 1024, rate_limit: 2.5 Gb/s, packet_life: 1s, pkeys: 0x8010}
)";

TEST(Yaml, ReadsPartitionsInHumanUnits) {
  const Partition red = read(kStructures).partitions.list.value().at(0);
  const PartitionGroup broadcast{.mtu = wire::Mtu::k4096, .rate = Rate(100'000), .sl = Sl(1)};
  PartitionGroup other = broadcast;
  other.mgid = Gid{0xff12'401b'0000'0000, Guid(1)};
  other.q_key = 5;
  const PortSelector full{.self = true,
                          .guids = {Guid(0x21)},
                          .guid_ranges = {{Guid(0x30), Guid(0x3f)}},
                          .descriptions = {"red-* HCA-1/P1", "all"}};
  EXPECT_EQ(red, (Partition{"red",
                            PKey(0x10),
                            true,
                            Sl(1),
                            {{{true, true, true}, Membership::kLimited}, {full, Membership::kFull}},
                            {broadcast, other}}));
}

TEST(Yaml, ReadsQosAndTheRestInHumanUnits) {
  const Config config = read(kStructures);
  EXPECT_THAT(config.qos.rules,
              ElementsAre(QosRule{.destination = QosPorts{{.switches = true}, {PKey(0x10)}},
                                  .service_ids = {{7, 9}, {11, 11}},
                                  .level = {Sl(3), wire::Mtu::k1024, Rate(2500), 18, {{0x10, 0x10}}}}));
  EXPECT_THAT(config.qos.adapters.low_arbitration.value(), ElementsAre(VlWeight{0, 64}, VlWeight{1, 192}));
  EXPECT_EQ(config.links, (Links{.widths = 3, .speeds = 0, .extended_speeds = 30}));
  EXPECT_EQ(config.keys.m_key_lease, 60s);
  EXPECT_EQ(read(to_yaml(config)), config) << to_yaml(config);
}

TEST(Yaml, RefusesPartitionsThatCouldBeMisread) {
  for (const char* list :
       {"[]", "", "[{name: red}]", "[{key: 0x10010}]", "[{key: 0x8000}]", "[{key: 0x10}, {key: 0x8010}]",
        "[{key: 1, members: {ful1: all}}]", "[{key: 1, members: {full: }}]",
        "[{key: 1, members: {full: 0x2c9O3}}]", "[{key: 1, members: {full: Ox2c903}}]",
        "[{key: 1, members: {full: 0002c90300000021}}]", "[{key: 1, members: [0x21]}]",
        "[{key: 1, members: {full: !not all}}]", "[{key: 1, members: {full: !not [h1]}}]",
        "\n  - key: 1\n    members:\n      full: all\n      limited: h1, h2",
        "[{key: 1, ipoib: {rate: 99Gb/s}}]", "[{key: 1}]\n  file: /dev/null"}) {
    EXPECT_THAT(mistakes_in(fmt::format("partitions:\n  list: {}", list)), testing::Not(testing::IsEmpty()))
        << list;
  }
}

TEST(Yaml, APolicyFileDoesNotReplaceTheDefaultLevelInSilence) {
  EXPECT_THAT(mistakes_in("qos: {enabled: true, default_level: {sl: 1}, policy_file: /dev/null}"),
              ElementsAre(HasSubstr("would replace qos.default_level")));
}

TEST(Options, TakeOpenSmsUnitsInItsSpelling) {
  Config config;
  const auto apply = [&](std::string_view name, std::string_view text) {
    return std::ranges::find(options(), name, &Option::opensm_name)->apply(config, text, Spelling::kOpenSm);
  };
  EXPECT_EQ(apply("max_op_vls", "3"), std::nullopt);
  EXPECT_EQ(apply("packet_life_time", "0x1f"), std::nullopt);
  EXPECT_EQ(apply("leaf_head_of_queue_lifetime", "0x0c"), std::nullopt);
  EXPECT_EQ(config.links,
            (Links{.max_vls = wire::Vls::k4, .switch_life_time = 20, .edge_head_of_queue_life = 12}));
  EXPECT_EQ(apply("subnet_timeout", "32"),
            "subnet.subnet_timeout cannot be '32'; write a whole number from 0 to 31");
}

TEST(Options, NoNameIsUsedTwice) {
  std::set<std::string_view> names;
  for (const Option& option : options()) {
    for (const std::string_view name : {option.key, option.opensm_name, option.flags}) {
      EXPECT_TRUE(name.empty() || names.insert(name).second) << name;
    }
  }
}

}  // namespace
}  // namespace ibsmd::config
