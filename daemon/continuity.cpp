#include "daemon/continuity.hpp"

#include "config/mistake.hpp"
#include "config/text.hpp"
#include "config/yaml.hpp"
#include "daemon/state/checksum.hpp"
#include "daemon/state/state_loader.hpp"

namespace ibsmd::daemon {
namespace {

using namespace std::chrono_literals;

constexpr auto kStandbyWait = 300ms;

// Of the settings that shape the fabric; the two SMs of a pair rightly differ in the rest.
std::uint32_t fabric_digest(const config::Config& config) {
  config::Config shared;
  shared.subnet = config.subnet;
  shared.subnet.sweep_interval = config::Subnet().sweep_interval;
  shared.subnet.reassign_lids = false;
  shared.links = config.links;
  shared.routing = config.routing;
  shared.partitions = config.partitions;
  shared.partitions.default_file_is_missing = false;
  shared.qos = config.qos;
  shared.keys = config.keys;
  // Without the comments, whose wording may differ while a pair is being upgraded.
  const std::string yaml = config::to_yaml(shared);
  std::string settings;
  for (const config::Line& line : config::content_lines(yaml)) settings += line.text;
  return checksum(settings);
}

// It is stored, so it must not depend on how a release prints its configuration.
std::uint32_t routing_digest(const config::Routing& routing) {
  std::string text = routing.tables_file.string();
  for (const std::string& engine : routing.engines) text += "," + engine;
  for (const Guid root : routing.roots) text += fmt::format(",{}", root);
  return checksum(text);
}

}  // namespace

Continuity::Continuity(const sm::Services& services, sm::Memory& memory, sa::Administrator& administrator,
                       Storage* storage)
    : services_(services),
      memory_(memory),
      archive_(services.reactor.clock()),
      archivist_(archive_, memory, administrator, services.log),
      mirror_server_(services, archive_, archivist_),
      mirror_client_(services, administrator.client(), archive_, archivist_) {
  if (storage != nullptr) {
    load_state(*storage, services.reactor.clock(), archive_, services.log);
    writer_.emplace(services.reactor, *storage, archive_, archivist_, services.log);
  }
  check(services.config);
  const std::uint32_t routing = routing_digest(services.config.routing);
  memory.wants_new_routes = settings_in_force().routing_digest.value_or(routing) != routing;
  memory.wants_new_lids = services.config.subnet.reassign_lids;
}

void Continuity::check(const config::Config& config) const {
  if (!config.partitions.default_file_is_missing || !settings_in_force().has_partitions) return;
  throw config::Error(
      "partitions", 0,
      "none are given, but some were in force when ibsmd last ran; restore them, or to let every host reach "
      "every other, write `Default=0x7fff, ipoib : ALL=full ;` in partitions.conf or "
      "`partitions.list: [{key: 0x7fff, ipoib: true, members: {full: all}}]` in YAML");
}

vendor::Task<> Continuity::prepare_for(config::Config config) {
  const std::uint32_t digest = fabric_digest(config);
  mirror_server_.set_config_digest(digest);
  mirror_client_.set_config_digest(digest);
  const sa::Archive::Generation before = archive_.generation();
  store({config.partitions.list.has_value(), settings_in_force().routing_digest});
  const std::size_t keys_known = archive_.get({sa::ChunkKind::kMKeys}).size() / sizeof(Key::Raw);
  archivist_.merge_keys(config.keys.m_key);
  if (keys_known > memory_.m_keys.size()) {
    services_.log.warn(
        "of {} imported M_Keys only {} are tried, so ports that hold the others stay out of reach; give the "
        "fabric one M_Key first, or restart those nodes",
        keys_known, memory_.m_keys.size());
  }
  // A reload that this one has overtaken may have made the change, and not lived to see it stored.
  const config::Config& running = services_.config;
  const bool differs = config.keys.m_key != running.keys.m_key ||
                       config.partitions.list.has_value() != running.partitions.list.has_value();
  if (archive_.generation() == before && !differs) co_return;
  co_await save();
  co_await wait_for_standbys();
}

void Continuity::on_state(wire::SmState state) {
  following_ = {};
  mirror_server_.stop();
  archivist_.end_term();
  if (state == wire::SmState::kMaster) {
    archivist_.begin_term();
    mirror_server_.start();
  } else if (state == wire::SmState::kStandby) {
    // This is no start any more: a takeover keeps the LIDs and routes that it finds.
    memory_.wants_new_lids = memory_.wants_new_routes = false;
    following_ = mirror_client_.follow();
  }
}

void Continuity::on_sweep() {
  store({settings_in_force().has_partitions, routing_digest(services_.config.routing)});
}

vendor::Task<> Continuity::wait_for_standbys() { return mirror_server_.wait_for_standbys(kStandbyWait); }

vendor::Task<> Continuity::save() {
  if (writer_) co_await writer_->flush();
}

Continuity::SettingsInForce Continuity::settings_in_force() const {
  SettingsInForce settings;
  sa::ByteReader reader(archive_.get({sa::ChunkKind::kSettingsInForce}));
  if (!reader.at_end()) settings.has_partitions = reader.get<bool>();
  if (reader.rest().size() >= sizeof(std::uint32_t)) settings.routing_digest = reader.get<std::uint32_t>();
  return settings;
}

void Continuity::store(const SettingsInForce& settings) {
  sa::ByteWriter writer;
  if (settings.has_partitions || settings.routing_digest) writer.put(settings.has_partitions);
  if (settings.routing_digest) writer.put(*settings.routing_digest);
  archive_.put({sa::ChunkKind::kSettingsInForce}, writer.take());
}

}  // namespace ibsmd::daemon
