#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <optional>
#include <vector>

namespace troupe {

/// A node's row in one `NodeTable`. It means nothing to any other table.
using NodeId = std::uint32_t;

/// Nodes are handled in blocks of one machine word.
inline constexpr std::size_t block_size = 64;

constexpr std::uint64_t bit_of(NodeId node) { return std::uint64_t{1} << (node % block_size); }

template <class Visit>
void for_each_bit(std::size_t block, std::uint64_t bits, Visit&& visit) {
  for (; bits != 0; bits &= bits - 1) visit(static_cast<NodeId>((block * block_size) + std::countr_zero(bits)));
}

/// A bitset that stores only its non-empty blocks, since most label values belong to few nodes.
class SparseNodeSet {
 public:
  struct Block {
    std::size_t index;
    std::uint64_t bits;
  };

  void insert(NodeId node) {
    auto at = position(node);
    if (at == blocks_.end() || at->index != node / block_size) at = blocks_.insert(at, {node / block_size, 0});
    at->bits |= bit_of(node);
  }

  void erase(NodeId node) {
    const auto at = position(node);
    if (at == blocks_.end() || at->index != node / block_size) return;
    at->bits &= ~bit_of(node);
    if (at->bits == 0) blocks_.erase(at);
  }

  bool contains(NodeId node) const {
    const auto at = std::ranges::lower_bound(blocks_, node / block_size, {}, &Block::index);
    return at != blocks_.end() && at->index == node / block_size && (at->bits & bit_of(node)) != 0;
  }

  bool empty() const { return blocks_.empty(); }
  const std::vector<Block>& blocks() const { return blocks_; }

  std::size_t count() const {
    std::size_t count = 0;
    for (const auto& block : blocks_) count += std::popcount(block.bits);
    return count;
  }

  template <class Visit>
  void for_each(Visit&& visit) const {
    for (const auto& block : blocks_) for_each_bit(block.index, block.bits, visit);
  }

 private:
  std::vector<Block>::iterator position(NodeId node) {
    return std::ranges::lower_bound(blocks_, node / block_size, {}, &Block::index);
  }

  std::vector<Block> blocks_;
};

/// A bitset over the rows of a table. Sets that are combined must have the same number of blocks.
class NodeSet {
 public:
  NodeSet() = default;
  explicit NodeSet(std::size_t blocks) : blocks_(blocks) {}

  bool operator==(const NodeSet&) const = default;

  std::size_t block_count() const { return blocks_.size(); }
  std::uint64_t block(std::size_t index) const { return blocks_[index]; }
  void set_block(std::size_t index, std::uint64_t bits) { blocks_[index] = bits; }
  void resize(std::size_t blocks) { blocks_.resize(blocks); }

  bool contains(NodeId node) const { return (blocks_[node / block_size] & bit_of(node)) != 0; }
  void insert(NodeId node) { blocks_[node / block_size] |= bit_of(node); }
  void erase(NodeId node) { blocks_[node / block_size] &= ~bit_of(node); }

  bool empty() const {
    return std::ranges::all_of(blocks_, [](std::uint64_t bits) { return bits == 0; });
  }

  std::size_t count() const {
    std::size_t count = 0;
    for (const auto bits : blocks_) count += std::popcount(bits);
    return count;
  }

  NodeSet& operator&=(const NodeSet& other) {
    for (std::size_t i = 0; i < blocks_.size(); ++i) blocks_[i] &= other.blocks_[i];
    return *this;
  }

  NodeSet& operator|=(const NodeSet& other) {
    for (std::size_t i = 0; i < blocks_.size(); ++i) blocks_[i] |= other.blocks_[i];
    return *this;
  }

  NodeSet& operator|=(const SparseNodeSet& other) {
    for (const auto& block : other.blocks()) blocks_[block.index] |= block.bits;
    return *this;
  }

  NodeSet& operator-=(const NodeSet& other) {
    for (std::size_t i = 0; i < blocks_.size(); ++i) blocks_[i] &= ~other.blocks_[i];
    return *this;
  }

  NodeSet& operator-=(const SparseNodeSet& other) {
    for (const auto& block : other.blocks()) blocks_[block.index] &= ~block.bits;
    return *this;
  }

  bool overlaps(const SparseNodeSet& other) const {
    return std::ranges::any_of(other.blocks(),
                               [&](const auto& block) { return (blocks_[block.index] & block.bits) != 0; });
  }

  friend NodeSet operator&(NodeSet a, const NodeSet& b) {
    a &= b;
    return a;
  }

  friend NodeSet operator-(NodeSet a, const NodeSet& b) {
    a -= b;
    return a;
  }

  std::optional<NodeId> last() const {
    for (auto i = blocks_.size(); i-- > 0;) {
      if (blocks_[i] != 0) return (i * block_size) + std::bit_width(blocks_[i]) - 1;
    }
    return std::nullopt;
  }

  /// In ascending order.
  template <class Visit>
  void for_each(Visit&& visit) const {
    for (std::size_t i = 0; i < blocks_.size(); ++i) for_each_bit(i, blocks_[i], visit);
  }

  template <class Predicate>
  NodeSet where(Predicate&& holds) const {
    NodeSet chosen{blocks_.size()};
    for_each([&](NodeId node) {
      if (holds(node)) chosen.insert(node);
    });
    return chosen;
  }

 private:
  std::vector<std::uint64_t> blocks_;
};

}  // namespace troupe
