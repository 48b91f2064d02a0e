#include "daemon/records/stored_baseline.hpp"

#include "daemon/ha/chunks.hpp"
#include "vendor/text/encoding.hpp"

namespace ibsmd::daemon {
namespace {

constexpr ChunkId kCablesChunk{ChunkKind::kBaseline, 0};
constexpr ChunkId kAbsencesChunk{ChunkKind::kBaseline, 1};

sm::Baseline decode_cables(ByteView bytes) {
  sm::Baseline baseline;
  ByteReader reader(bytes);
  baseline.accepted_at = decode_wall_time(reader);
  for (auto count = reader.get<std::uint32_t>(); count > 0; --count) {
    const sm::Place place{reader.get<Guid>(), reader.get<PortNumber>()};
    baseline.accepted_rates[place] = reader.get<Rate>();
  }
  auto& [nodes, cables] = baseline.wiring;
  for (auto count = reader.get<std::uint32_t>(); count > 0; --count)
    nodes.push_back({reader.get<Guid>(), reader.get<bool>(), text::printable(reader.take_text())});
  while (!reader.at_end()) {
    sm::Wiring::Cable& cable = cables.emplace_back();
    for (sm::Wiring::End& end : cable.ends) {
      end = {reader.get<std::uint32_t>(), reader.get<PortNumber>()};
      if (end.node >= nodes.size() || end.port == 0) throw Undecodable("a cable is impossible");
    }
    cable.speed.rate = reader.get<Rate>();
  }
  return baseline;
}

std::map<sm::Place, WallTime> decode_absences(ByteView bytes) {
  std::map<sm::Place, WallTime> gone;
  for (ByteReader reader(bytes); !reader.at_end();) {
    const sm::Place place{reader.get<Guid>(), reader.get<PortNumber>()};
    gone[place] = decode_wall_time(reader);
  }
  return gone;
}

}  // namespace

StoredBaseline StoredBaseline::of(const sm::Baseline& baseline) {
  ByteWriter cables;
  cables.put(encode_wall_time(baseline.accepted_at),
             static_cast<std::uint32_t>(baseline.accepted_rates.size()));
  for (const auto& [place, rate] : baseline.accepted_rates) cables.put(place.node, place.port, rate);
  cables.put(static_cast<std::uint32_t>(baseline.wiring.nodes.size()));
  for (const sm::Wiring::Node& node : baseline.wiring.nodes)
    cables.put(node.guid, node.is_switch).put_counted(node.name);
  for (const auto& [ends, speed] : baseline.wiring.cables)
    cables.put(ends[0].node, ends[0].port, ends[1].node, ends[1].port, speed.rate);
  ByteWriter absences;
  for (const auto& [place, since] : baseline.gone)
    absences.put(place.node, place.port, encode_wall_time(since));
  return {cables.take(), absences.take()};
}

StoredBaseline StoredBaseline::in(const Archive& archive) {
  return {ByteWriter().put(archive.get(kCablesChunk)).take(),
          ByteWriter().put(archive.get(kAbsencesChunk)).take()};
}

sm::Baseline StoredBaseline::decode() const {
  sm::Baseline baseline = decoded_or_empty(decode_cables, cables);
  baseline.gone = decoded_or_empty(decode_absences, absences);
  return baseline;
}

void StoredBaseline::put_into(Archive& archive) && {
  archive.put(kCablesChunk, std::move(cables));
  archive.put(kAbsencesChunk, std::move(absences));
}

}  // namespace ibsmd::daemon
