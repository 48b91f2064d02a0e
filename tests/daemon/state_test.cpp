#include <csignal>
#include <fstream>

#include <gmock/gmock.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "daemon/ha/chunks.hpp"
#include "daemon/ha/state/opensm_cache.hpp"
#include "daemon/ha/state/state_file.hpp"
#include "daemon/ha/state/state_folder.hpp"
#include "daemon/ha/state/state_loader.hpp"

namespace ibsmd::daemon {
namespace {

using namespace std::chrono_literals;

struct StoredState : testing::Test {
  ~StoredState() override { std::filesystem::remove_all(path); }

  std::filesystem::path path =
      std::filesystem::temp_directory_path() / fmt::format("ibsmd-state-test-{}", getpid());
};

TEST_F(StoredState, OfFormat1OpensWhole) {
  StateFolder folder(path);
  std::filesystem::copy_file(IBSMD_FIXTURES "/state-v1", folder.state().name());
  const vendor::VirtualClock clock;
  Archive archive(clock);
  Log log("test");
  load_state(folder, clock, archive, log);

  EXPECT_EQ(decode_lids(archive.get({ChunkKind::kLids})),
            (sm::GuidToLid{{Guid(0x11), Lid(7)}, {Guid(0x21), Lid(300)}}));
  const sm::multicast::Group group = decode_group(archive.get({ChunkKind::kGroup, 0xC005}));
  EXPECT_EQ(group.mlid(), Lid(0xC005));
  EXPECT_EQ(group.members.at(Guid(0xA1)), (sm::multicast::Member{Guid(0x11), 9, true}));
  const sa::Service service = decode_services(archive.get({ChunkKind::kServices}), archive).at(0);
  EXPECT_EQ(service.identity().id, 77);
  EXPECT_EQ(service.expiry, clock.now() + 50s) << "60 s were left, and it was saved 10 s ago";
  const sa::Subscription subscription =
      decode_subscriptions(archive.get({ChunkKind::kSubscriptions})).at(Guid(0x21)).at(0);
  EXPECT_EQ(subscription.info[wire::InformInfo::kTrap], 65);
  EXPECT_EQ(subscription.pkey, PKey(0x8010));
  EXPECT_EQ(subscription.global_route.value().hop_limit, 64);
  EXPECT_EQ(decode_aliases(archive.get({ChunkKind::kAliases})).at({Guid(0x11), 9}), Guid(0xA1));
  EXPECT_EQ(decode_keys(archive.get({ChunkKind::kMKeys})), (std::vector{Key(0xB), Key(0xA)}));
  EXPECT_EQ(decode_places(archive.get({ChunkKind::kDrains})), (std::set<sm::Place>{{Guid(0x100), 20}}));
  EXPECT_EQ(archive.get({ChunkKind::kSettingsInForce}).size(), 5);
}

TEST_F(StoredState, IsForOneDaemonAndItsOwnerAlone) {
  StateFolder folder(path);
  EXPECT_THAT([&] { StateFolder second(path); },
              testing::ThrowsMessage<std::runtime_error>(testing::HasSubstr("another ibsmd")));
  folder.state().save(ByteString{1, 2, 3});
  EXPECT_EQ(std::filesystem::status(folder.state().name()).permissions(),
            std::filesystem::perms::owner_read | std::filesystem::perms::owner_write);
}

TEST_F(StoredState, InAFolderThatCannotBeMadeIsOneLineWithTheRemedy) {
  std::ofstream(path) << "a file";
  EXPECT_THAT([&] { StateFolder folder(path / "below"); },
              testing::ThrowsMessage<std::runtime_error>(
                  testing::MatchesRegex("cannot use the state folder[^\n]*--state-dir")));
}

TEST_F(StoredState, SurvivesACrashOrAFullDiskInMidWrite) {
  const ByteString old_state(100, 1);
  StateFolder folder(path);
  folder.state().save(old_state);
  // Past the limit, the writer is killed, or else told that there is no room.
  for (const sighandler_t on_limit : {SIG_DFL, SIG_IGN}) {
    const pid_t child = fork();
    if (child == 0) {
      const rlimit no_core{0, 0};
      const rlimit small_files{500, 500};
      setrlimit(RLIMIT_CORE, &no_core);
      setrlimit(RLIMIT_FSIZE, &small_files);
      std::signal(SIGXFSZ, on_limit);
      try {
        folder.state().save(ByteString(1000, 2));
      } catch (const std::runtime_error&) {
        _exit(7);
      }
      _exit(0);
    }
    int status = 0;
    waitpid(child, &status, 0);
    EXPECT_TRUE(on_limit == SIG_DFL ? WIFSIGNALED(status) : WEXITSTATUS(status) == 7);
    EXPECT_EQ(folder.state().load(), old_state);
  }
  folder.state().save(ByteString(1000, 2));
  EXPECT_EQ(folder.state().load(), ByteString(1000, 2));
}

TEST(OpenSmCache, GivesLidsAndKeysAndNamesTheLinesLeftOut) {
  const auto lids = parse_guid2lid(
      "\xEF\xBB\xBF"
      "0x0000000000000011 0x0004 0x0007\r\n\r\n"
      "0X21\t0X00AB 0x00ab # note\n"
      "0x31 0x0004 0x0004\n"
      "0x41 0xc000 0xc000\n"
      "0x51 12 12");
  EXPECT_EQ(lids.contents, (sm::GuidToLid{{Guid(0x11), Lid(4)}, {Guid(0x21), Lid(0xAB)}}));
  EXPECT_EQ(lids.bad_lines, (std::vector<std::size_t>{4, 5, 6}));
  EXPECT_EQ(
      sort_imported_keys(parse_guid2mkey("0x1 0xa\n\n0x2 0xb\n\n0x3 0xb\n\n0x4 0x0\n").contents, {}).shared,
      (std::vector{Key(0xB), Key(0xA)}));
}

TEST(OpenSmCache, AKeyOfOnePortIsKeptForThatPortAndItsCables) {
  PortKeys keys{{Guid(0x20), Key(0xC)}, {Guid(0x21), Key(0xC)}};
  for (std::uint64_t port = 1; port <= 9; ++port) keys[Guid(port)] = Key(0x100 + port);
  const auto cables =
      parse_neighbors("0x20:17 0x1:1\r\n\r\n0x1:1 0x20:17\n0x20:0 0x2:1\n0x20:300 0x2:1\n0x20 0x2\n");
  EXPECT_EQ(cables.bad_lines, (std::vector<std::size_t>{4, 5, 6}));
  const sm::KnownMKeys known = sort_imported_keys(keys, cables.contents);
  EXPECT_EQ(known.candidates({Guid(2)}), (std::vector{Key(0x102), Key(0xC)}));
  EXPECT_EQ(known.candidates({Guid(0x20), 17}), (std::vector{Key(0x101), Key(0xC)}));
  EXPECT_EQ(known.candidates({Guid(0x20), 18}), std::vector{Key(0xC)});

  const ByteString stored{0, 0, 0, 0, 0, 0, 0, 0x20, 17, 0, 0, 0, 0, 0, 0, 1, 1};
  EXPECT_EQ(decode_port_keys(stored), (std::map<sm::KeyHolder, Key>{{{Guid(0x20), 17}, Key(0x101)}}));
  EXPECT_EQ(encode_port_keys(decode_port_keys(stored)), stored);
}

TEST(OpenSmCache, ReadsAnyLineEndsAndWhatACrashLeft) {
  using namespace std::string_view_literals;
  const auto lids = parse_guid2lid("0x11 0x4 0x4\r\r0x11 0x5 0x5\r0x21\u00A00x5 0x5\r\0\0\0"sv);
  EXPECT_EQ(lids.contents, (sm::GuidToLid{{Guid(0x11), Lid(4)}, {Guid(0x21), Lid(5)}}));
  EXPECT_EQ(lids.bad_lines, (std::vector<std::size_t>{3, 5}));
}

TEST(Archive, TakesOnlyWhatHasChangedAndNothingFromATornMessage) {
  const vendor::VirtualClock clock;
  constexpr auto kMirror = Archive::Scope::kMirror;
  Archive master(clock);
  Archive standby(clock);
  master.put({ChunkKind::kLids}, ByteString(1000, 1));
  master.put({ChunkKind::kGroup, 0xC001}, {2});
  master.put({ChunkKind::kSettingsInForce}, {3});
  standby.put({ChunkKind::kGroup, 0xC002}, {4});
  standby.put({ChunkKind::kSettingsInForce}, {5});
  standby.apply(master.encode(kMirror), kMirror, true);
  EXPECT_EQ(standby.ids(ChunkKind::kGroup), (std::vector<ChunkId>{{ChunkKind::kGroup, 0xC001}}));
  EXPECT_EQ(standby.get({ChunkKind::kSettingsInForce})[0], 5);

  const Archive::Generation seen = master.generation();
  master.put({ChunkKind::kGroup, 0xC001}, {});
  master.put({ChunkKind::kServices}, {6, 6});
  const ByteString change = master.encode(kMirror, seen);
  EXPECT_LT(change.size(), 30);
  EXPECT_THROW(standby.apply(ByteView(change).first(change.size() - 1), kMirror, false), Undecodable);
  EXPECT_EQ(standby.ids(ChunkKind::kGroup).size(), 1);
  standby.apply(change, kMirror, false);
  EXPECT_EQ(standby.encode(kMirror), master.encode(kMirror));
}

}  // namespace
}  // namespace ibsmd::daemon
