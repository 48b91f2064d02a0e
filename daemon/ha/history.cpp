#include "daemon/ha/history.hpp"

#include <algorithm>

#include "daemon/ha/chunks.hpp"

namespace ibsmd::daemon {
namespace {

// A forgotten run's entries count as unseen, so a merge keeps them rather than lose them.
constexpr std::size_t kMostRuns = 256;

}  // namespace

History History::decode(ByteView bytes) {
  History history;
  ByteReader reader(bytes);
  if (reader.at_end()) return history;
  history.hosts = reader.get<std::uint32_t>();
  for (auto kinds = reader.get<std::uint8_t>(); kinds > 0; --kinds) {
    Stamp& stamp = history.last_change[reader.get<ChunkKind>()];
    stamp = {reader.get<std::uint64_t>(), reader.get<std::uint64_t>()};
  }
  while (!reader.at_end()) {
    Run& run = history.runs_[reader.get<std::uint64_t>()];
    run = {reader.get<std::uint64_t>(), decode_wall_time(reader)};
  }
  if (history.runs_.size() > kMostRuns) throw Undecodable("it has too many runs");
  return history;
}

ByteString History::encode() const {
  if (empty()) return {};
  ByteWriter writer;
  writer.put(hosts, static_cast<std::uint8_t>(last_change.size()));
  for (const auto& [kind, stamp] : last_change) writer.put(kind, stamp.run, stamp.count);
  for (const auto& [id, run] : runs_) writer.put(id, run.count, encode_wall_time(run.last_change));
  return writer.take();
}

bool History::covers(Stamp stamp) const {
  const auto run = runs_.find(stamp.run);
  return stamp.count <= (run == runs_.end() ? 0 : run->second.count);
}

bool History::covers(const History& other) const {
  return std::ranges::all_of(other.runs_,
                             [this](const auto& run) { return covers({run.first, run.second.count}); });
}

bool History::outweighs(const History& other) const {
  return std::pair(hosts, newest_time()) > std::pair(other.hosts, other.newest_time());
}

WallTime History::newest_time() const {
  WallTime newest;
  for (const auto& [id, run] : runs_) newest = std::max(newest, run.last_change);
  return newest;
}

Stamp History::advance(std::uint64_t run, WallTime now) {
  // The hosts' clocks may differ, and the run that is being advanced must not pass for the oldest.
  const WallTime time = std::max(now, newest_time() + std::chrono::milliseconds(runs_.contains(run) ? 0 : 1));
  const Stamp stamp{run, runs_[run].count + 1};
  runs_[run] = {stamp.count, time};
  forget_oldest_runs();
  return stamp;
}

void History::join(const History& other) {
  for (const auto& [id, run] : other.runs_) {
    if (!covers({id, run.count})) runs_[id] = run;
  }
  forget_oldest_runs();
}

void History::forget_oldest_runs() {
  while (runs_.size() > kMostRuns)
    runs_.erase(std::ranges::min_element(runs_, {}, [](const auto& run) { return run.second.last_change; }));
}

History history_of(const Archive& archive) {
  return decoded_or_empty(History::decode, archive.get({ChunkKind::kHistory}));
}

}  // namespace ibsmd::daemon
