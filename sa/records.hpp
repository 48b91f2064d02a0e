#pragma once

#include "sa/query.hpp"

namespace ibsmd::sa {

using Answer = vendor::Task<wire::Status>;
using Handler = Answer (*)(Query&);

// A record's file in sa/records defines those of these that its line in sa/records.cpp calls for.
template <class Record>
Answer find_records(Query& query);
template <class Record>
Answer set_record(Query& query);
template <class Record>
Answer delete_record(Query& query);

// The handler for a request, or the status that refuses it.
struct Choice {
  Handler handler = nullptr;
  wire::Status refusal = wire::Status::kOk;
};
Choice choose_handler(const vendor::Message& request);

}  // namespace ibsmd::sa
