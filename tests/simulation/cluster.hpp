#pragma once

#include <list>
#include <sstream>

#include "daemon/daemon.hpp"
#include "tests/support/judge.hpp"
#include "tests/support/world.hpp"

namespace ibsmd::support {

struct MemoryFile : daemon::StoredFile {
  std::string name() const override { return "state"; }
  std::optional<daemon::ByteString> load() override { return file; }
  void save(daemon::ByteView bytes) override;
  std::string set_aside() override;

  std::optional<daemon::ByteString> file;
  std::optional<daemon::ByteString> damaged_file;
  bool is_full = false;
  std::function<void(const std::optional<daemon::ByteString>& old_file)> after_save;
};

// A disk that outlives the daemons that use it. As a file, it is the state.
struct MemoryStorage final : daemon::Storage, MemoryFile {
  daemon::StoredFile& state() override { return *this; }
  daemon::StoredFile& records() override { return records_file; }
  std::optional<std::string> read_opensm_file(std::string_view file_name) override;
  void save_view(daemon::ByteView bytes) override { view_file.emplace(bytes.begin(), bytes.end()); }
  std::optional<daemon::ByteString> take_view() override { return std::exchange(view_file, std::nullopt); }

  MemoryFile records_file;
  std::optional<daemon::ByteString> view_file;
  std::map<std::string, std::string, std::less<>> opensm_files;
};

using PortWrapper = std::function<std::unique_ptr<vendor::Port>(std::unique_ptr<vendor::Port>)>;

enum class Mode { kManage, kOnce, kObserve };

// The whole daemon, on one port of a World.
class Manager {
 public:
  // Throws what the daemon's start throws.
  Manager(World& world, sim::PortRef place, const config::Config& config, Mode mode = Mode::kManage,
          std::shared_ptr<daemon::Storage> storage = nullptr, const PortWrapper& wrap = std::identity());
  ~Manager() { kill(); }
  Manager(const Manager&) = delete;
  Manager& operator=(const Manager&) = delete;

  daemon::Daemon& daemon() { return *daemon_; }
  bool is_running() const { return daemon_ && !daemon_->exit_code(); }
  bool is_in(wire::SmState state) const { return is_running() && daemon_->manager().state() == state; }
  bool has_swept() const { return is_running() && daemon_->last_sweep(); }
  // Those of the last sweep, one on each line.
  std::string problems() const;
  std::string log() const { return log_text_.str(); }

  // As SIGTERM does. Returns the exit code, or nothing if it has not ended in two seconds.
  std::optional<int> stop();
  // As SIGKILL does: no shutdown.
  void kill();
  // As SIGHUP does, after the file has been edited to `config`.
  void reload(const config::Config& config);

  // For what must not outlive the daemon.
  std::function<void()> before_end;
  // What a reload reads. It may throw config::Error.
  std::function<config::Config()> read_config;
  // What `ibsmctl plan FILE` reads.
  std::map<std::filesystem::path, config::Config> other_files;

 private:
  World& world_;
  std::ostringstream log_text_;
  Log log_;
  std::unique_ptr<daemon::Daemon> daemon_;
};

// A World with daemons on it.
class Cluster : public World {
 public:
  using World::World;

  // With no node, on the topology's origin.
  Manager& start(const config::Config& config = {}, std::string_view node = {}, Mode mode = Mode::kManage);
  // The same, and runs until its first sweep has ended and the fabric is quiet. Throws if none ends.
  Manager& bring_up(const config::Config& config = {}, std::string_view node = {});
  // Long enough for any repair that a trap starts.
  void settle() { run_for(std::chrono::seconds(3)); }

  // That of the daemons on this node.
  MemoryStorage& disk(std::string_view node) { return *disk_at(fabric().id(node)); }

  Judge judge() const { return Judge(fabric()); }
  // Whole, and free of credit loops.
  Verdict sound() const;
  std::uint64_t table_sets() const { return fabric().statistics().sets[wire::LftBlock::kAttribute]; }

 private:
  const std::shared_ptr<MemoryStorage>& disk_at(sim::NodeId node);

  std::map<sim::NodeId, std::shared_ptr<MemoryStorage>> disks_;
  std::list<Manager> managers_;
};

}  // namespace ibsmd::support
