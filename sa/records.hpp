#pragma once

#include "sa/query.hpp"

namespace ibsmd::sa {

using Answer = vendor::Task<wire::Status>;
using Handler = Answer (*)(Query&);

// What can be done with one kind of record. A method without a handler is unsupported.
struct Methods {
  Handler get = nullptr;
  Handler get_table = nullptr;
  Handler get_multi = nullptr;
  Handler set = nullptr;
  Handler remove = nullptr;
};

// Each file in sa/records defines this for its record.
template <class Record>
Methods methods_of();

// The handler for a request, or the status that refuses it.
struct Choice {
  Handler handler = nullptr;
  wire::Status refusal = wire::Status::kOk;
};
Choice choose_handler(const vendor::Message& request);

}  // namespace ibsmd::sa
