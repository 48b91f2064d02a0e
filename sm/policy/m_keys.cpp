#include "sm/policy/m_keys.hpp"

#include <boost/endian/conversion.hpp>
#include <openssl/hmac.h>

namespace ibsmd::sm {
namespace {

// Every release must give the same: the first eight bytes of the GUID's HMAC-SHA256 under the seed.
Key derive_m_key(Key seed, Guid port) {
  std::array<unsigned char, sizeof(Key::Raw)> secret{};
  std::array<unsigned char, sizeof(Guid::Raw)> message{};
  std::array<unsigned char, EVP_MAX_MD_SIZE> digest{};
  boost::endian::store_big_u64(secret.data(), seed.value);
  boost::endian::store_big_u64(message.data(), port.value);
  HMAC(EVP_sha256(), secret.data(), secret.size(), message.data(), message.size(), digest.data(), nullptr);
  return Key(boost::endian::load_big_u64(digest.data()));
}

}  // namespace

Key m_key_of(const config::Keys& keys, Guid port) {
  return keys.m_key_per_port && keys.m_key != Key() ? derive_m_key(keys.m_key, port) : keys.m_key;
}

std::vector<Key> KnownMKeys::candidates(KeyHolder holder) const {
  std::vector<Key> keys;
  for (const Key seed : seeds) {
    if (holder.beyond == 0) keys.push_back(derive_m_key(seed, holder.endport));
  }
  if (const auto found = imported.find(holder); found != imported.end()) keys.push_back(found->second);
  keys.insert(keys.end(), shared.begin(), shared.end());
  return keys;
}

// Any host may know a key that has been shared, and so all that can be made from it.
bool KnownMKeys::admits(Key key, Guid own_port, const config::Keys& in_force) const {
  const auto is_shared = [this](Key each) { return std::ranges::count(shared, each) != 0; };
  return (!in_force.m_key_per_port && is_shared(key)) || std::ranges::any_of(seeds, [&](Key seed) {
           return !is_shared(seed) && derive_m_key(seed, own_port) == key;
         });
}

}  // namespace ibsmd::sm
