#include "daemon/api/gate.hpp"

#include <openssl/crypto.h>
#include <openssl/evp.h>

#include "config/mistake.hpp"
#include "config/text.hpp"
#include "vendor/text/encoding.hpp"

namespace ibsmd::api {
namespace {

using NamedSecrets = std::vector<std::pair<std::string_view, std::string_view>>;

// A secret may have a # or a colon in it.
NamedSecrets named_secrets(std::string_view text, const std::string& file, std::string_view form) {
  NamedSecrets secrets;
  for (int number = 1; !text.empty(); ++number) {
    const std::size_t end = std::min(text.find('\n'), text.size());
    const std::string_view line = config::trim(text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
    if (line.empty() || line.starts_with('#')) continue;
    secrets.push_back(config::cut(line, ":"));
    if (secrets.back().first.empty() || secrets.back().second.empty())
      throw config::Error(file, number, "this line is not " + std::string(form));
  }
  if (secrets.empty()) throw config::Error(file, 0, "it admits nobody; add a line " + std::string(form));
  return secrets;
}

std::string in_base64(std::string_view bytes) {
  std::string encoded((bytes.size() + 2) / 3 * 4, '\0');
  EVP_EncodeBlock(reinterpret_cast<unsigned char*>(encoded.data()),
                  reinterpret_cast<const unsigned char*>(bytes.data()), static_cast<int>(bytes.size()));
  return encoded;
}

}  // namespace

std::string read_secret_file(const std::filesystem::path& file) {
  using std::filesystem::perms;
  std::string text = config::read_text_file(file);
  std::error_code ignored;
  if ((std::filesystem::status(file, ignored).permissions() & (perms::others_read | perms::others_write)) !=
      perms::none)
    throw config::Error(file.string(), 0,
                        "it holds secrets, but is open to every user of this host; run `chmod o-rw` on it");
  return text;
}

Credentials::Credentials(const config::Api& settings) {
  if (!settings.users_file.empty())
    add_users(read_secret_file(settings.users_file), settings.users_file.string());
  if (!settings.tokens_file.empty())
    add_tokens(read_secret_file(settings.tokens_file), settings.tokens_file.string());
}

void Credentials::add_users(std::string_view text, const std::string& file) {
  for (const auto& [user, password] : named_secrets(text, file, "USER:PASSWORD"))
    clients_.emplace_back("user " + text::printable(user),
                          digest_of(in_base64(std::string(user) + ':' + std::string(password))));
}

void Credentials::add_tokens(std::string_view text, const std::string& file) {
  for (const auto& [name, token] : named_secrets(text, file, "NAME:TOKEN"))
    clients_.emplace_back("token " + text::printable(name), digest_of(token));
}

// UFM's clients send a token after "Basic" too.
std::optional<std::string> Credentials::identify(std::string_view authorization) const {
  const auto [scheme, secret] = config::cut(authorization, " ");
  if (config::lower_case(scheme) != "basic" && config::lower_case(scheme) != "bearer") return std::nullopt;
  const Digest shown = digest_of(secret);
  std::optional<std::string> found;
  for (const auto& [name, digest] : clients_) {
    if (CRYPTO_memcmp(shown.data(), digest.data(), digest.size()) == 0) found = name;
  }
  return found;
}

Credentials::Digest Credentials::digest_of(std::string_view secret) {
  Digest digest{};
  if (EVP_Digest(secret.data(), secret.size(), digest.data(), nullptr, EVP_sha256(), nullptr) != 1)
    throw std::runtime_error("OpenSSL has no SHA-256");
  return digest;
}

bool Lockout::bars(const std::string& address, TimePoint now) const {
  const auto found = by_address_.find(address);
  return found != by_address_.end() && found->second.count >= kMostFailures &&
         now - found->second.first < kSpan;
}

void Lockout::note_failure(const std::string& address, TimePoint now) {
  constexpr std::size_t kMostAddresses = 4096;
  std::erase_if(by_address_, [now](const auto& entry) { return now - entry.second.first >= kSpan; });
  if (by_address_.size() >= kMostAddresses && !by_address_.contains(address))
    by_address_.erase(
        std::ranges::min_element(by_address_, {}, [](const auto& entry) { return entry.second.count; }));
  ++by_address_.try_emplace(address, Failures{now}).first->second.count;
}

}  // namespace ibsmd::api
