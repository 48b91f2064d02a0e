#include "daemon/ctl/files.hpp"

#include <filesystem>
#include <fstream>

#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <fmt/chrono.h>
#include <unistd.h>

#include "daemon/commands/usage.hpp"

namespace ibsmd::ctl {
namespace {

// Empty, or what went wrong.
std::string write_archive(const boost::json::array& files, int descriptor) {
  const std::unique_ptr<archive, decltype(&archive_write_free)> writer(archive_write_new(),
                                                                       archive_write_free);
  archive_write_set_format_ustar(writer.get());
  archive_write_add_filter_gzip(writer.get());
  archive_write_set_options(writer.get(), "gzip:compression-level=1");
  bool is_sound = archive_write_open_fd(writer.get(), descriptor) == ARCHIVE_OK;
  for (const boost::json::value& file : files) {
    const std::string_view contents = file.at("text").as_string();
    const std::unique_ptr<archive_entry, decltype(&archive_entry_free)> entry(archive_entry_new(),
                                                                              archive_entry_free);
    archive_entry_set_pathname(entry.get(),
                               ("ibsmd-bundle/" + std::string(file.at("name").as_string())).c_str());
    archive_entry_set_mode(entry.get(), S_IFREG | S_IRUSR | S_IWUSR | S_IRGRP | S_IROTH);
    archive_entry_set_mtime(entry.get(), std::time(nullptr), 0);
    archive_entry_set_size(entry.get(), std::ssize(contents));
    is_sound = is_sound && archive_write_header(writer.get(), entry.get()) == ARCHIVE_OK &&
               archive_write_data(writer.get(), contents.data(), contents.size()) == std::ssize(contents);
  }
  is_sound = is_sound && archive_write_close(writer.get()) == ARCHIVE_OK;
  return is_sound ? "" : std::generic_category().message(archive_errno(writer.get()));
}

}  // namespace

std::string read_upload(const std::string& file) {
  std::ifstream in(file, std::ios::binary);
  std::string bytes;
  for (std::array<char, 65536> piece{}; in && bytes.size() <= control::kUploadLimit;) {
    in.read(piece.data(), piece.size());
    bytes.append(piece.data(), in.gcount());
  }
  if (bytes.size() > control::kUploadLimit)
    throw std::runtime_error(fmt::format("{} is larger than {} MiB", file, control::kUploadLimit >> 20));
  if (!in.eof()) throw std::system_error(errno, std::generic_category(), "cannot read " + file);
  return bytes;
}

boost::json::value write_bundle(const boost::json::value& bundle, std::string file) {
  if (file.empty())
    file = fmt::format("ibsmd-bundle-{:%Y%m%d-%H%M%S}.tar.gz", fmt::gmtime(std::time(nullptr)));
  const boost::json::array& files = bundle.at("files").as_array();
  const int descriptor = ::open(file.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (descriptor < 0) throw std::system_error(errno, std::generic_category(), "cannot create " + file);
  const std::string error = write_archive(files, descriptor);
  ::close(descriptor);
  if (!error.empty()) {
    std::filesystem::remove(file);
    throw std::runtime_error(fmt::format("cannot write {}: {}", file, error));
  }
  boost::json::array names;
  for (const boost::json::value& each : files) names.push_back(each.at("name"));
  return boost::json::object{{"file", file}, {"files", std::move(names)}};
}

}  // namespace ibsmd::ctl
