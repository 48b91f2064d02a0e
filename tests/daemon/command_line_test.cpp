#include "daemon/command_line.hpp"

#include <sstream>

#include <gmock/gmock.h>

#include "../config/scratch_file.hpp"

namespace ibsmd::daemon {
namespace {

using namespace std::chrono_literals;
using config::ScratchFile;
using testing::AllOf;
using testing::HasSubstr;
using testing::ThrowsMessage;

class Flags : public testing::Test {
 protected:
  std::variant<CommandLine, ExitCode> parse(std::vector<const char*> arguments) {
    arguments.insert(arguments.begin(), "ibsmd");
    return parse_command_line(arguments, out, errors);
  }
  CommandLine line_of(std::vector<const char*> arguments) {
    return std::get<CommandLine>(parse(std::move(arguments)));
  }
  config::Config config_of(std::string_view yaml, std::vector<const char*> arguments) {
    const ScratchFile file(yaml);
    arguments.insert(arguments.end(), {"-F", file.path().c_str(), "--state-dir", "here"});
    config::Loaded loaded = load_config(line_of(arguments));
    for (const config::Mistake& warning : loaded.warnings) warnings += warning.text() + "\n";
    return loaded.config;
  }

  std::string warnings;
  std::ostringstream out;
  std::ostringstream errors;
};

TEST_F(Flags, AStateFolderMakesARunSelfContained) {
  EXPECT_EQ(line_of({}).socket, "/var/lib/ibsmd/control.sock");
  EXPECT_EQ(line_of({}).default_config_file, "/etc/ibsmd/ibsmd.yaml");
  EXPECT_EQ(line_of({"--state-dir", "here"}).socket, "here/control.sock");
  EXPECT_EQ(line_of({"--state-dir", "here"}).default_config_file, std::nullopt);
}

TEST_F(Flags, ReadsTheDaemonsOwnFlags) {
  const CommandLine line =
      line_of({"--socket=/run/a b", "--simulate", "f.net", "-o", "--check-config", "--print-config"});
  EXPECT_EQ(line.socket, "/run/a b");
  EXPECT_EQ(line.simulate, "f.net");
  EXPECT_TRUE(line.once && line.check_config && line.print_config);
}

TEST_F(Flags, HelpAndVersionExitWithZero) {
  EXPECT_EQ(std::get<ExitCode>(parse({"--help"})), 0);
  EXPECT_THAT(out.str(),
              AllOf(HasSubstr("--state-dir"), HasSubstr("-s,--sweep"), HasSubstr("seconds from 1")));
  EXPECT_EQ(std::get<ExitCode>(parse({"--version"})), 0);
  EXPECT_THAT(out.str(), testing::ContainsRegex("ibsmd [0-9]+\\.[0-9]+"));
  EXPECT_EQ(errors.str(), "");
}

TEST_F(Flags, AMistakeIsNamedOnOneLine) {
  for (const char* argument : {"--colour", "--lmc", "stray"}) {
    errors.str("");
    EXPECT_EQ(std::get<ExitCode>(parse({argument})), kUsageError);
    EXPECT_THAT(errors.str(), AllOf(HasSubstr(argument), testing::MatchesRegex("[^\n]*\n")));
  }
  EXPECT_EQ(std::get<ExitCode>(parse({"-F", ""})), kUsageError);
}

TEST_F(Flags, OpenSmsFlagsHaveItsUnitsAndOverrideTheFile) {
  config::Config expected;
  expected.port.guid = Guid(0x2c90300a1b2c3);
  expected.subnet.lmc = 2;
  expected.subnet.sweep_interval = 30s;
  expected.election.priority = 14;
  expected.smps = {.window = 8, .device_window = 2, .timeout = 500ms, .retries = 5};
  const char* const yaml = "subnet: {lmc: 1}\nsmps: {device_window: 2}";

  EXPECT_EQ(config_of(yaml, {"-g", "2c90300a1b2c3", "-l2", "-s", "30", "-p", "1", "-p", "0xe", "-n", "8",
                             "-t", "500", "--retries", "5"}),
            expected);
  EXPECT_EQ(config_of(yaml, {"--guid", "0x2c90300a1b2c3", "--lmc=2", "--sweep", "30s", "--priority", "14",
                             "--maxsmps", "8", "--timeout", "500", "--retries=5"}),
            expected);
}

TEST_F(Flags, ZeroHasOpenSmsMeanings) {
  const config::Config config = config_of("", {"-g", "0", "-s", "0", "-n", "0"});
  EXPECT_EQ(config.port.guid, std::nullopt);
  EXPECT_EQ(config.subnet.sweep_interval, 0s);
  EXPECT_EQ(config.smps.window, 1024);
}

TEST_F(Flags, APortFlagOverrulesTheFilesOtherWayOfChoosing) {
  EXPECT_EQ(config_of("port: {device: a, number: 1}", {"-g", "0x5"}).port, config::PortChoice{Guid(5)});
  EXPECT_EQ(config_of("port: {guid: 0x5, device: a}", {"--port", "2"}).port,
            (config::PortChoice{{}, "a", 2}));
}

TEST_F(Flags, MistakesInTheFileAndTheFlagsAreReportedTogether) {
  const auto load = [&] { config_of("log: {level: loud}", {"-l", "8", "-t", "0"}); };
  EXPECT_THAT(load, ThrowsMessage<config::Error>(AllOf(HasSubstr(":1: log.level cannot be 'loud'"),
                                                       HasSubstr("\n-l,--lmc: subnet.lmc cannot be '8'"),
                                                       HasSubstr("write milliseconds from 1 to 60000"))));
}

TEST_F(Flags, OnlyTheDefaultFileMayBeMissing) {
  EXPECT_EQ(load_config({.default_config_file = "/no/such/file"}).config.subnet, config::Subnet{});
  EXPECT_THROW(load_config({.config_file = "/no/such/file"}), config::Error);
}

TEST_F(Flags, EachLoadReadsTheFileAfresh) {
  const ScratchFile file("subnet: {lmc: 1}");
  const CommandLine line{.default_config_file = file.path()};
  EXPECT_EQ(load_config(line).config.subnet.lmc, 1);
  file.write("subnet: {lmc: 2}");
  EXPECT_EQ(load_config(line).config.subnet.lmc, 2);
}

TEST_F(Flags, RoutingAndPolicyFlagsReadTheirFiles) {
  const ScratchFile roots("0x10\n0x20 # spine\n");
  const ScratchFile partitions("red=0x10 : ALL=full ;");
  const config::Config config =
      config_of("root_guid_file /no/such/file",
                {"-R", "ar_ftree,updn", "-a", roots.path().c_str(), "-QrW", "-Z", "in", "--Pconfig",
                 partitions.path().c_str(), "-k", "ab", "-f", "stdout", "-vv", "-A", "-e", "-d2"});
  EXPECT_EQ(config.routing, (config::Routing{{"ar_ftree", "updn"}, false, {Guid(0x10), Guid(0x20)}}));
  EXPECT_TRUE(config.qos.enabled && config.subnet.reassign_lids && config.partitions.allow_both_memberships);
  EXPECT_EQ(config.partitions.enforcement, config::Enforcement::kInbound);
  EXPECT_EQ(config.partitions.list.value().at(0).name, "red");
  EXPECT_EQ(config.keys.sm_key, Key(0xAB));
  EXPECT_EQ(config.log.level, config::LogLevel::kDebug);
  EXPECT_EQ(config.log.file, "stdout");
  EXPECT_THAT(warnings, AllOf(HasSubstr("-R,--routing_engine: adaptive routing"),
                              HasSubstr("-e,--erase_log_file: this flag is not supported"),
                              testing::Not(HasSubstr("-A")), testing::Not(HasSubstr("--debug"))));
}

TEST_F(Flags, AnUnknownEngineIsRefusedWhereItIsNamed) {
  EXPECT_THAT([&] { config_of("\nrouting: {engines: [fast]}", {}); },
              ThrowsMessage<config::Error>(HasSubstr(":2: unknown routing engine 'fast'")));
  EXPECT_THAT([&] { config_of("lmc 0", {"-R", "fast"}); },
              ThrowsMessage<config::Error>(HasSubstr("--routing_engine: unknown routing engine")));
}

TEST_F(Flags, AnEngineThatAnotherSmHasOrWouldPassOverGivesWayToTheNext) {
  EXPECT_THAT(config_of("routing_engine ar_torus,newest,updn", {}).routing.engines,
              testing::ElementsAre("ar_torus", "updn"));
  EXPECT_THAT(warnings, AllOf(HasSubstr("torus-2QoS routes a torus"), HasSubstr("'newest' is passed over")));
}

TEST_F(Flags, OnlyEnginesWithVlsConstrainQos) {
  const char* const merging = "qos_sl2vl 0,0,0,0";
  EXPECT_NO_THROW(config_of(merging, {"-Q", "-R", "ftree"}));
  EXPECT_NO_THROW(config_of(merging, {"-R", "lash"}));
  EXPECT_THAT([&] { config_of(merging, {"-Q", "-R", "ftree,lash"}); },
              ThrowsMessage<config::Error>(HasSubstr("lash avoids deadlock")));
}

TEST_F(Flags, AMistypedKeyFlagDoesNotShowTheKey) {
  for (const char* argument : {"--smkye=0x5ec2e7", "-K0x5ec2e7", "0x5ec2e7"}) {
    EXPECT_EQ(std::get<ExitCode>(parse({argument, "5ec2e7"})), kUsageError);
  }
  EXPECT_THAT(errors.str(), AllOf(HasSubstr("--smkye"), testing::Not(HasSubstr("5ec2e7"))));
}

}  // namespace
}  // namespace ibsmd::daemon
