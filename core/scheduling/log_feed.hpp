#pragma once

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include "core/ledger/log.hpp"

namespace troupe {

/// The part of the log that one scheduler has not been sent yet.
class LogFeed {
 public:
  /// Keeps messages small: a worker disconnects if no complete message arrives for a few seconds.
  static constexpr std::size_t most_entries = 2048;

  void add(const LogSpan& span) {
    if (entries_.empty()) from_ = span.from;
    to_ = span.to;
    entries_.insert(entries_.end(), span.entries->begin(), span.entries->end());
  }

  bool empty() const { return entries_.empty(); }
  bool is_full() const { return entries_.size() >= most_entries; }
  LogSpan take() { return {from_, to_, std::exchange(entries_, {})}; }

  /// Splits a snapshot into one or more spans of at most `most_entries`.
  static std::vector<LogSpan> split(const LogSpan& snapshot) {
    std::vector<LogSpan> parts;
    for (auto rest = std::span{*snapshot.entries}; !rest.empty() || parts.empty();) {
      const auto part = rest.first(std::min(most_entries, rest.size()));
      rest = rest.subspan(part.size());
      parts.push_back({0, rest.empty() ? snapshot.to : 0, std::vector(part.begin(), part.end())});
    }
    return parts;
  }

 private:
  Sequence from_ = 0;
  Sequence to_ = 0;
  std::vector<LogEntry> entries_;
};

}  // namespace troupe
