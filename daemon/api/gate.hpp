#pragma once

#include <array>

#include "config/config.hpp"
#include "vendor/clock.hpp"

namespace ibsmd::api {

// Throws config::Error if it cannot be read, or if every user of this host can.
std::string read_secret_file(const std::filesystem::path& file);

// Who may use the API.
class Credentials {
 public:
  Credentials() = default;
  // Reads the files of users and tokens. Throws config::Error, which quotes nothing from them.
  explicit Credentials(const config::Api& settings);

  // Each takes a file's text.
  void add_users(std::string_view text, const std::string& file);
  void add_tokens(std::string_view text, const std::string& file);
  // The user or token that an Authorization header shows. The time that it takes tells nothing of them.
  std::optional<std::string> identify(std::string_view authorization) const;

 private:
  using Digest = std::array<unsigned char, 32>;

  static Digest digest_of(std::string_view secret);

  std::vector<std::pair<std::string, Digest>> clients_;
};

// Counts the failed logins from each address.
class Lockout {
 public:
  static constexpr std::size_t kMostFailures = 10;
  static constexpr std::chrono::seconds kSpan{60};

  bool bars(const std::string& address, TimePoint now) const;
  void note_failure(const std::string& address, TimePoint now);

 private:
  struct Failures {
    TimePoint first;
    std::size_t count = 0;
  };

  std::map<std::string, Failures> by_address_;
};

}  // namespace ibsmd::api
