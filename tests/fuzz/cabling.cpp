#include "daemon/ha/state/state_file.hpp"
#include "tests/fuzz/control.hpp"
#include "vendor/text/hostlist.hpp"

namespace ibsmd::fuzz {
namespace {

// The chunks of the file `records`, after a cable has been lost.
std::string records_of_a_master() {
  support::World world(small_fabric());
  const auto disk = std::make_shared<support::MemoryStorage>();
  Tapped sm(world, world.fabric().endport("h0"), {}, disk);
  sm.require_master();
  world.fabric().unlink(world.fabric().id("spine0"));
  run_for(world, 2s);
  sm.require_clean_stop();
  const daemon::ByteView chunks = daemon::unseal_state(*disk->records_file.file).archive;
  return {chunks.begin(), chunks.end()};
}

}  // namespace

void fuzz_cabling_plan(std::string_view input) {
  static const sm::Subnet kSubnet = [] {
    support::World world(small_fabric());
    Tapped sm(world, world.fabric().endport("h0"), {});
    sm.require_master();
    return sm.daemon().manager().view()->subnet();
  }();
  const auto require_plain = [](std::string_view text) {
    require(std::ranges::all_of(text, [](char letter) { return letter >= ' ' && letter <= '~'; }),
            "what is said of a plan is one line of text", text);
  };
  try {
    const daemon::NamedPlan plan{"file", cabling::parse_plan(input, "file")};
    for (const daemon::Problem& difference : daemon::CablingReport::of(kSubnet, {}, &plan).differences)
      require_plain(difference.text + difference.remedy);
  } catch (const cabling::PlanError& error) {
    require_plain(error.what());
    require(std::string_view(error.what()).starts_with("file:"), "a mistake names the file", error.what());
  }
}

void fuzz_hostlist(std::string_view input) {
  std::vector<std::string> names;
  try {
    names = text::expand_hostlist(input);
  } catch (const std::invalid_argument&) {
    return;
  }
  const auto has_blank = [](const std::string& name) {
    return name.find_first_of(" \t\n\v\f\r") != std::string::npos;
  };
  if (names.size() > 1000 || input.size() > 200 || std::ranges::any_of(names, has_blank)) return;
  const std::string list = text::compress_hostlist(names);
  require(std::ranges::is_permutation(text::expand_hostlist(list), names),
          "a list expands to what it was made of", list);
}

void fuzz_stored_records(std::string_view input) {
  support::World world(small_fabric());
  const auto disk = std::make_shared<support::MemoryStorage>();
  const daemon::ByteString chunks(input.begin(), input.end());
  disk->records_file.file = daemon::seal_state({.archive = chunks});
  Tapped sm(world, world.fabric().endport("h0"), {}, disk);
  sm.require_master();
  Console(sm).ask_everything();
  sm.require_clean_stop();
}

Inputs stored_records_seeds() { return {records_of_a_master()}; }

}  // namespace ibsmd::fuzz
