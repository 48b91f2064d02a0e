#include "daemon/ha/state/state_writer.hpp"

#include "daemon/ha/state/state_file.hpp"
#include "vendor/job.hpp"

namespace ibsmd::daemon {
namespace {

using namespace std::chrono_literals;

constexpr auto kWriteInterval = 1s;

}  // namespace

StateWriter::StateWriter(vendor::Reactor& reactor, StoredFile& file, Archive::Scope scope, Archive& archive,
                         Archivist& archivist, Log& log)
    : reactor_(reactor),
      file_(file),
      scope_(scope),
      archive_(archive),
      archivist_(archivist),
      log_(log),
      written_(archive.generation(scope)),
      attempted_(written_),
      hurry_(reactor),
      has_attempted_(reactor),
      writing_(keep_writing()) {}

vendor::Task<> StateWriter::flush() {
  archivist_.capture();
  const Archive::Generation wanted = archive_.generation(scope_);
  attempted_ = std::min(attempted_, written_);
  hurry_.raise();
  while (attempted_ < wanted) co_await has_attempted_.wait();
}

vendor::Task<> StateWriter::keep_writing() {
  while (true) {
    co_await hurry_.wait(reactor_.now() + kWriteInterval);
    archivist_.capture();
    if (archive_.generation(scope_) != written_) co_await write();
  }
}

vendor::Task<> StateWriter::write() {
  const Archive::Generation generation = archive_.generation(scope_);
  const ByteString encoded = archive_.encode(scope_);
  const StateFile file{.saved_at = reactor_.clock().wall_time(), .archive = encoded};
  std::string error;
  const auto save = [&](const std::stop_token&) {
    try {
      file_.save(seal_state(file));
    } catch (const std::runtime_error& failure) {
      error = failure.what();
    }
  };
  vendor::Job job(reactor_, save);
  co_await job.finished();

  attempted_ = generation;
  has_attempted_.raise();
  if (error.empty()) written_ = generation;
  if (!error.empty() && error != error_)
    log_.error("{}; the subnet is still managed, but a restart would forget recent changes", error);
  if (error.empty() && !error_.empty()) log_.info("{} can be written again", file_.name());
  error_ = error;
}

}  // namespace ibsmd::daemon
