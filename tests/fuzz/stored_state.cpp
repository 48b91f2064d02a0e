// A byte of features, and then a state file in one of three forms. Two are given the right checksum, and one
// of them the right lengths too, which no mutation would keep.

#include <boost/crc.hpp>

#include "daemon/ha/state/state_file.hpp"
#include "tests/fuzz/sa_requests.hpp"
#include "tests/fuzz/script.hpp"

namespace ibsmd::fuzz {
namespace {

// Beside the features of the configuration.
constexpr std::uint8_t kOnRunningFabric = 16;
constexpr std::uint8_t kHasLengths = 32;
constexpr std::uint8_t kIsWholeFile = 64;

constexpr std::string_view kFileMagic = "ibsmd-st";
constexpr std::size_t kEnvelopeSize = 12;  // the magic and the checksum
constexpr std::size_t kHeadSize = 20;      // the version and two times
constexpr std::size_t kChunkIdSize = 3;
constexpr std::string_view kChunkMark = "chunk:";

std::string big_endian(std::size_t number) {
  return script_of(number >> 24, number >> 16, number >> 8, number);
}

std::string with_lengths(std::string_view marked) {
  std::string body(marked.substr(0, marked.find(kChunkMark)));
  for (marked.remove_prefix(body.size()); !marked.empty();) {
    marked.remove_prefix(kChunkMark.size());
    const std::string_view chunk = marked.substr(0, marked.find(kChunkMark));
    marked.remove_prefix(chunk.size());
    if (chunk.size() < kChunkIdSize) continue;
    body.append(chunk, 0, kChunkIdSize)
        .append(big_endian(chunk.size() - kChunkIdSize))
        .append(chunk, kChunkIdSize);
  }
  return body;
}

std::string with_marks(std::string_view body) {
  std::string marked(body.substr(0, kHeadSize));
  for (Script rest(body.substr(kHeadSize)); rest.has_more();) {
    marked += kChunkMark;
    for (std::size_t at = 0; at < kChunkIdSize; ++at) marked += script_of(rest.byte());
    std::size_t length = 0;
    for (std::size_t at = 0; at < sizeof(std::uint32_t); ++at) length = length << 8 | rest.byte();
    for (; length > 0; --length) marked += script_of(rest.byte());
  }
  return marked;
}

daemon::ByteString state_file_of(std::uint8_t features, std::string_view text) {
  if ((features & kIsWholeFile) != 0) return {text.begin(), text.end()};
  const std::string body = (features & kHasLengths) != 0 ? std::string(text) : with_lengths(text);
  boost::crc_32_type crc;
  crc.process_bytes(body.data(), body.size());
  const std::string file = std::string(kFileMagic) + big_endian(crc.checksum()) + body;
  return {file.begin(), file.end()};
}

}  // namespace

void fuzz_stored_state(std::string_view input) {
  Script script(input);
  const std::uint8_t features = script.byte();
  const config::Config config = config_with(features & ~kWithQos);
  const daemon::ByteString file = state_file_of(features, script.rest());
  support::World world(small_fabric());
  const sim::PortRef place = world.fabric().endport("h0");
  // Hosts keep their registrations only if their links have stayed up.
  if ((features & kOnRunningFabric) != 0) Tapped(world, place, config).require_master();

  const auto disk = std::make_shared<support::MemoryStorage>();
  disk->file = file;
  std::optional<Tapped> sm;
  try {
    sm.emplace(world, place, config, disk);
  } catch (const std::runtime_error& error) {
    return require(daemon::unseal_state(file).version > daemon::kStateVersion && disk->file == file,
                   "only a newer format stops the start, and is left alone", error.what());
  }
  require(disk->damaged_file.value_or(file) == file, "a damaged file is kept as it was");
  sm->require_master();
  sm->require_recovery();
  use_registrations(*sm);
  sm->require_clean_stop();

  disk->damaged_file.reset();
  sm.emplace(world, place, config, disk);
  require(!disk->damaged_file, "the daemon can read what it has written");
}

Inputs stored_state_seeds() {
  const auto disk = std::make_shared<support::MemoryStorage>();
  support::World world(small_fabric());
  Tapped sm(world, world.fabric().endport("h0"), config_with(kWithMKey), disk);
  sm.require_master();
  register_hosts(world);
  const vendor::Task<> draining = sm.daemon().set_drained({{world.fabric().node("spine1").guid, 1}});
  daemon::Tenants tenants{.has_closed_fabric = true};
  tenants.by_key[PKey(0x30)].name = "green";
  tenants.members[world.fabric().port("h1").guid] = {.name = "h1", .memberships = {{PKey(0x30)}}};
  const vendor::Task<> housing = sm.daemon().set_tenants(daemon::encode_tenants(tenants));
  run_for(world, 100ms);
  sm.require_clean_stop();

  const std::string file(disk->file->begin(), disk->file->end());
  const std::string body = file.substr(kEnvelopeSize);
  const std::string marked = with_marks(body);
  require(state_file_of(0, marked) == disk->file, "the seeds stand for the file that the daemon wrote");
  Inputs seeds{script_of(kIsWholeFile) + file, script_of(kHasLengths) + body,
               script_of(kWithTenants | kWithLmc) + marked, script_of(kOnRunningFabric | kWithMKey) + marked};
  for (std::size_t at = kHeadSize; at != std::string::npos;) {
    const std::size_t next = marked.find(kChunkMark, at + 1);
    seeds.push_back(script_of(kOnRunningFabric) + marked.substr(0, kHeadSize) + marked.substr(at, next - at));
    at = next;
  }
  return seeds;
}

}  // namespace ibsmd::fuzz
