// ibsmd-fuzz                          lists the targets
// ibsmd-fuzz TARGET FOLDER [FLAG...]  fuzzes one, keeping its corpus and its failures in FOLDER
// ibsmd-fuzz TARGET FILE [FLAG...]    runs one input

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <iostream>

#include "tests/fuzz/inputs.hpp"

namespace ibsmd::fuzz {
namespace {

namespace fs = std::filesystem;

const Target* chosen = nullptr;

// Returns the arguments that tell libFuzzer of it.
std::vector<std::string> fill_folder(const fs::path& folder) {
  const fs::path corpus = folder / "corpus";
  fs::create_directories(corpus);
  for (const auto& [name, seed] : seeds_of(*chosen)) std::ofstream(corpus / name, std::ios::binary) << seed;
  std::ofstream dictionary(folder / "dictionary");
  for (const std::string& word : dictionary_of(*chosen)) dictionary << '"' << word << "\"\n";
  return {corpus, "-dict=" + (folder / "dictionary").string(), "-artifact_prefix=" + (folder / "").string()};
}

std::vector<std::string> choose_target(std::vector<std::string> arguments) {
  if (arguments.size() == 1) {
    for (const Target& target : targets()) std::cout << target.name << '\n';
    std::exit(EXIT_SUCCESS);
  }
  const auto found = std::ranges::find(targets(), arguments[1], &Target::name);
  if (found == targets().end() || arguments.size() < 3) {
    std::cerr << "usage: ibsmd-fuzz TARGET FOLDER|FILE [FLAG...]; with no arguments it lists the targets\n";
    std::exit(2);
  }
  chosen = &*found;
  arguments.erase(arguments.begin() + 1);
  if (fs::is_regular_file(arguments[1])) return arguments;
  const std::vector<std::string> added = fill_folder(arguments[1]);
  arguments.insert(arguments.erase(arguments.begin() + 1), added.begin(), added.end());
  return arguments;
}

}  // namespace
}  // namespace ibsmd::fuzz

// NOLINTBEGIN(readability-identifier-naming): libFuzzer names these
extern "C" int LLVMFuzzerInitialize(int* argc, char*** argv) {
  static std::vector<std::string> arguments = ibsmd::fuzz::choose_target({*argv, *argv + *argc});
  static std::vector<char*> pointers;
  pointers.reserve(arguments.size() + 1);
  for (std::string& argument : arguments) pointers.push_back(argument.data());
  *argc = static_cast<int>(pointers.size());
  pointers.push_back(nullptr);
  *argv = pointers.data();
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    ibsmd::fuzz::chosen->run({reinterpret_cast<const char*>(data), size});
  } catch (const ibsmd::fuzz::Violation& violation) {
    std::cerr << violation.what() << '\n';
    std::abort();
  }
  return 0;
}
// NOLINTEND(readability-identifier-naming)
