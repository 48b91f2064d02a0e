#include <iostream>

#include "daemon/ctl/client.hpp"

int main(int argc, char** argv) {
  namespace ctl = ibsmd::ctl;
  return ctl::run({argv, static_cast<std::size_t>(argc)}, ctl::ask_over_socket, std::cout, std::cerr);
}
