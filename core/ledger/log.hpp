#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "core/model/object.hpp"

namespace troupe {

/// How many log entries a ledger has applied. Ledgers with the same number hold the same.
using Sequence = std::uint64_t;

/// The pod counts on the node from now on, ahead of the cluster's word that it is bound there.
struct Assumption {
  std::string uid;
  std::string node;
};

/// The pod's assumption is void.
struct Retraction {
  std::string uid;
};

using LogEntry = std::variant<ObjectChange, Assumption, Retraction>;

/// The entries that take a ledger from `from` to `to`. A snapshot is a span from 0 with fewer entries than `to`.
struct LogSpan {
  Sequence from = 0;
  Sequence to = 0;
  Shared<std::vector<LogEntry>> entries;
};

}  // namespace troupe
