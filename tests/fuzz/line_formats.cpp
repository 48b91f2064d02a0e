// Each input goes to every reader of a format that has one entry on each line.

#include <set>

#include "config/opensm/files.hpp"
#include "daemon/ha/state/opensm_cache.hpp"
#include "sm/routing/table_dump.hpp"
#include "tests/fuzz/bed.hpp"
#include "tests/fuzz/config_files.hpp"
#include "tests/fuzz/memory_file.hpp"

namespace ibsmd::fuzz {
namespace {

void check_guid2lid(std::string_view input) {
  const sm::GuidToLid guid_to_lid = daemon::parse_guid2lid(input).contents;
  std::set<Lid> lids;
  std::string text;
  for (const auto& [guid, lid] : guid_to_lid) {
    require(is_unicast(lid) && lids.insert(lid).second, "imported LIDs are unicast, and unique");
    text += fmt::format("{0:#x} {1:#x} {1:#x}\n", guid.value, lid.value);
  }
  require(daemon::parse_guid2lid(text).contents == guid_to_lid, "a guid2lid reads back equal");
}

void check_guid2mkey(std::string_view input) {
  std::set<Key> keys{Key()};
  const daemon::PortKeys by_port = daemon::parse_guid2mkey(input).contents;
  const sm::KnownMKeys known = daemon::sort_imported_keys(by_port, daemon::parse_neighbors(input).contents);
  for (const Key key : known.shared)
    require(keys.insert(key).second, "shared M_Keys are distinct, and not zero");
  for (const auto& [port, key] : by_port)
    require(std::ranges::count(known.candidates({port}), key) == 1,
            "each port's imported M_Key is tried on it, once");
}

void check_table_dump(std::string_view input) {
  try {
    const routing::TableDump dump = routing::parse_table_dump(input);
    require(!dump.switches.empty() && dump.owners.size() <= kFirstMulticastLid.value,
            "a dump has unicast tables");
    for (const auto& each : dump.switches)
      require(each.ports.size() <= dump.owners.size(), "each LID of a dump has a place for its owner");
  } catch (const routing::BadTableDump&) {
    return;
  }
  if (!is_sampled(input)) return;
  const MemoryFile file(input);
  require_daemon_to_run(small_fabric(), {.routing = {.engines = {"file"}, .tables_file = file.path()}});
}

}  // namespace

void fuzz_line_formats(std::string_view input) {
  check_config_file(input, config::read_root_guids, {.routing = {.engines = {"updn"}}});
  check_config_file(input, config::read_node_name_map);
  check_config_file(input, config::read_routing_order);
  check_config_file(input, config::read_prefix_routes);
  check_guid2lid(input);
  check_guid2mkey(input);
  check_table_dump(input);
}

}  // namespace ibsmd::fuzz
