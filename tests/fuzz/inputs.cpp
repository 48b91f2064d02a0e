#include "tests/fuzz/inputs.hpp"

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <fstream>
#include <set>
#include <sstream>

namespace ibsmd::fuzz {

namespace fs = std::filesystem;

std::map<std::string, std::string> seeds_of(const Target& target) {
  std::map<std::string, std::string> seeds;
  if (const fs::path folder = fs::path(IBSMD_FUZZ_INPUTS) / target.name; fs::exists(folder)) {
    for (const fs::directory_entry& file : fs::directory_iterator(folder)) {
      std::ostringstream bytes;
      bytes << std::ifstream(file.path(), std::ios::binary).rdbuf();
      seeds[file.path().filename()] = bytes.str();
    }
  }
  std::size_t number = 0;
  for (const std::string& seed : target.make_seeds != nullptr ? target.make_seeds() : Inputs())
    seeds["made-" + std::to_string(number++)] = seed;
  return seeds;
}

Inputs dictionary_of(const Target& target) {
  constexpr std::ptrdiff_t kLongestWord = 48;
  const auto is_in_word = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '_' || letter == '-';
  };
  std::set<std::string> words;
  for (const auto& [name, seed] : seeds_of(target)) {
    for (auto end = seed.begin(); end != seed.end();) {
      const auto start = std::find_if(end, seed.end(), is_in_word);
      end = std::find_if_not(start, seed.end(), is_in_word);
      if (end - start > 2 && end - start <= kLongestWord) words.emplace(start, end);
    }
  }
  words.insert({"-1", "255", "256", "0x7fff", "0x8000", "0xbfff", "0xc000", "65535", "65536", "4294967296",
                "0xffffffffffffffff", "18446744073709551616", "1e30"});
  return {words.begin(), words.end()};
}

}  // namespace ibsmd::fuzz
