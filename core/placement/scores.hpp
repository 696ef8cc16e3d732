#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/ledger/node_set.hpp"

namespace troupe {

inline constexpr std::int64_t max_score = 100;

/// One plugin's scores for one pod, from 0 to 100. Only those of feasible nodes mean anything.
class Scores {
 public:
  enum class Form : std::uint8_t { skipped, uniform, varied };

  Form form() const { return form_; }
  std::int64_t of(NodeId node) const { return form_ == Form::varied ? values_[node] : uniform_; }
  std::span<const std::int64_t> values() const { return values_; }

  /// Makes `raw_of` return scores as they were before the plugin normalised them.
  void keep_raw() { keeps_raw_ = true; }
  bool keeps_raw() const { return keeps_raw_; }
  std::int64_t raw_of(NodeId node) const { return raw_.empty() ? of(node) : raw_[node]; }

  /// Saves the raw scores. A plugin that normalises its own values must call it first.
  void note_raw() {
    if (keeps_raw_) raw_ = values_;
  }

  void skip() {
    form_ = Form::skipped;
    uniform_ = 0;
  }

  /// Gives every node the same score, without a pass over the nodes.
  void fill(std::int64_t score) {
    form_ = Form::uniform;
    uniform_ = score;
  }

  /// Returns per-node scores for the plugin to fill in, indexed by NodeId and all zero.
  std::span<std::int64_t> vary(const NodeSet& feasible) {
    form_ = Form::varied;
    values_.assign(feasible.block_count() * block_size, 0);
    return values_;
  }

  void set_to_zero(const NodeSet& nodes) {
    if (form_ == Form::uniform) std::ranges::fill(vary(nodes), uniform_);
    if (form_ == Form::varied) nodes.for_each([&](NodeId node) { values_[node] = 0; });
  }

  enum class Better : std::uint8_t { higher, lower };

  /// Scales raw scores, which must not be negative, to percentages of the largest.
  void normalise(const NodeSet& feasible, Better better) {
    note_raw();
    std::int64_t largest = 0;
    feasible.for_each([&](NodeId node) { largest = std::max(largest, values_[node]); });
    const auto oriented = [&](std::int64_t percent) {
      return better == Better::higher ? percent : max_score - percent;
    };
    if (largest == 0) {
      fill(oriented(0));
      return;
    }
    feasible.for_each([&](NodeId node) { values_[node] = oriented(max_score * values_[node] / largest); });
  }

 private:
  Form form_ = Form::skipped;
  std::int64_t uniform_ = 0;
  std::vector<std::int64_t> values_;
  bool keeps_raw_ = false;
  std::vector<std::int64_t> raw_;
};

}  // namespace troupe
