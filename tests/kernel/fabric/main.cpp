// usage: softib-fabric TOPOLOGY ADAPTER...
// Runs in the guest, and plays the fabric for the soft adapters, which are the nodes named. It takes one
// command at a time from its standard input, and prints "done" after each.

#include <iostream>
#include <sstream>

#include <unistd.h>

#include "config/file.hpp"
#include "tests/kernel/fabric/guest_fabric.hpp"
#include "vendor/topology/topology_file.hpp"

namespace ibsmd::kernel {
namespace {

void obey(const std::string& line, const sim::Topology& topology, GuestFabric& fabric) {
  std::istringstream words(line);
  std::string verb;
  std::string node;
  std::size_t number = 0;
  words >> verb;
  if (verb == "add-adapters") {
    fabric.add_adapters();
  } else if (verb == "remove-adapters") {
    fabric.remove_adapters();
  } else if ((verb == "plug" || verb == "unplug") && words >> node >> number) {
    fabric.set_plugged(topology.at(node, static_cast<PortNumber>(number)), verb == "plug");
  } else if (verb == "lose-gmps" && words >> number) {
    fabric.lose_gmps(number);
  } else {
    throw std::runtime_error("no such command: " + line);
  }
}

void run(const std::vector<std::string>& arguments) {
  const sim::Topology topology = sim::parse_topology(config::read_bytes(arguments.at(0)), arguments.at(0));
  std::vector<sim::NodeId> guests;
  for (const std::string& name : std::span(arguments).subspan(1)) guests.push_back(topology.id(name));
  GuestFabric fabric(topology, guests);
  for (std::string line;;) {
    fabric.run_until_readable(STDIN_FILENO);
    if (!std::getline(std::cin, line)) return;
    obey(line, topology, fabric);
    std::cout << "done\n" << std::flush;
  }
}

}  // namespace
}  // namespace ibsmd::kernel

int main(int argc, char** argv) {
  try {
    ibsmd::kernel::run({argv + 1, argv + argc});
    return EXIT_SUCCESS;
  } catch (const std::exception& error) {
    std::cerr << "softib-fabric: " << error.what() << '\n';
    return EXIT_FAILURE;
  }
}
