#pragma once

#include <filesystem>

#include "daemon/ha/state/storage.hpp"

namespace ibsmd::daemon {

// A folder on disk, locked for as long as this lives.
class StateFolder final : public Storage {
 public:
  // Creates it if need be. OpenSM's files are looked for in it, and then in `opensm_cache` if that is given.
  explicit StateFolder(std::filesystem::path folder, std::filesystem::path opensm_cache = {});
  ~StateFolder() override;
  StateFolder(const StateFolder&) = delete;
  StateFolder& operator=(const StateFolder&) = delete;

  StoredFile& state() override { return state_; }
  StoredFile& records() override { return records_; }
  void save_view(ByteView bytes) override;
  std::optional<ByteString> take_view() override;
  std::optional<std::string> read_opensm_file(std::string_view file_name) override;

 private:
  class File final : public StoredFile {
   public:
    File(const StateFolder& folder, std::string_view name) : folder_(folder), name_(name) {}

    std::string name() const override { return (folder_.folder_ / name_).string(); }
    std::optional<ByteString> load() override;
    void save(ByteView bytes) override;
    std::string set_aside() override;

   private:
    const StateFolder& folder_;
    std::string_view name_;
  };

  std::filesystem::path folder_;
  std::filesystem::path opensm_cache_;
  int descriptor_ = -1;
  File state_{*this, "state"};
  File records_{*this, "records"};
};

}  // namespace ibsmd::daemon
