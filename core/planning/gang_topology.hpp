#pragma once

#include "core/ledger/ledger.hpp"

namespace troupe {

/// Members that are to be close: the gang, a part, the members of a role, or a slice.
struct TopologyPart {
  /// It must lie in one domain of this tier. That of the root if nothing is required.
  int tier = 0;
  /// For messages. Empty if nothing is required.
  std::string level;
  /// Indexes into GangTopology's, ascending. They include those of its children.
  std::vector<std::uint32_t> members;
  std::vector<std::size_t> children;

  bool is_hard() const { return !level.empty(); }
};

/// What a gang asks of the network, for its members as they are now.
class GangTopology {
 public:
  struct Member {
    const Pod* pod;
    /// Set if it is placed, on a node that exists.
    std::optional<DomainId> node;
  };

  /// Nothing unless it asks.
  static std::optional<GangTopology> of(const Ledger& ledger, Workload workload);
  /// Why the gang must wait whatever room there is. Cheaper than `of`.
  static std::optional<Hold> fault_of(const Ledger& ledger, const Gang& gang);

  const Networks::Tree& tree() const { return network_.tree; }
  const std::optional<Hold>& fault() const { return network_.fault; }
  /// Those that are placed or wait, by role, part and rank.
  const std::vector<Member>& members() const { return members_; }
  std::uint32_t index_of(const Pod& member) const { return indexes_.at(&member); }
  /// The first is the gang. One that is nobody's child overlaps others, so it can only be checked.
  const std::vector<TopologyPart>& parts() const { return parts_; }
  bool is_hard() const { return fault() || std::ranges::any_of(parts_, &TopologyPart::is_hard); }

  /// The domain of its tier that has the most of its placed members, if it has any.
  std::optional<DomainId> home_of(const TopologyPart& part) const;
  /// Whether every required level holds for these further members.
  bool allows(std::span<const Nomination> nodes) const;
  /// A level that the placed members do not keep to, or empty.
  std::string violated_level() const;

  /// As if nothing below that tier were required.
  void widen(int tier);

 private:
  struct Ask {
    const TopologyRequest* request;
    std::vector<std::uint32_t> members;
  };
  /// A member, and its place among those that are sliced.
  using Ordinals = std::vector<std::pair<std::uint32_t, std::int64_t>>;

  GangTopology(const Ledger& ledger, const Gang& gang);

  void list_members(const Gang& gang);
  std::vector<Ask> asks_of(const Gang& gang) const;
  TopologyPart part_for(const Ask& ask) const;
  std::optional<Ordinals> ordinals_of(std::span<const std::uint32_t> members, std::int64_t size) const;
  Ordinals ordinals_by_place(std::span<const std::uint32_t> members, const TopologyRequest::Slice& slice) const;
  void add_slices(std::span<const std::uint32_t> members, const std::optional<Ordinals>& ordinals,
                  std::span<const TopologyRequest::Slice> slices, std::vector<TopologyPart>& all) const;
  void nest(std::vector<TopologyPart> all);

  const Ledger* ledger_;
  Networks::Choice network_;
  std::vector<Member> members_;
  absl::flat_hash_map<const Pod*, std::uint32_t> indexes_;
  std::vector<TopologyPart> parts_;
};

/// How many domains a gang's placed members use at each tier, from the widest to the nodes.
using Span = std::vector<std::pair<std::string, std::size_t>>;

/// Empty if none is placed, or there is no network to speak of.
Span span_of(const Ledger& ledger, const Gang& gang);
/// Such as `block=1 rack=2 node=9`.
std::string span_text(const Span& span);

}  // namespace troupe
