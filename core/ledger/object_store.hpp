#pragma once

#include <map>

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include "core/ledger/selector_index.hpp"
#include "core/model/object.hpp"

namespace troupe {

/// The objects other than nodes and pods, by kind and key.
class ObjectStore {
 public:
  void apply(const ObjectChange& change);

  /// Null if there is none.
  template <class T>
  const Shared<T>* find_shared(const std::string& key) const {
    const auto& table = tables_[index_of<T>()];
    const auto found = table.find(key);
    return found == table.end() ? nullptr : &std::get<Shared<T>>(found->second);
  }

  template <class T>
  const T* find(const std::string& key) const {
    const auto* found = find_shared<T>(key);
    return found ? found->get() : nullptr;
  }

  const Object* find(Kind kind, const std::string& key) const;

  /// In whichever API version it has. Null if there is none.
  const PodGroup* find_group(const GroupName& name) const;
  /// The PodGroups that name it as their parent, by name.
  std::vector<const PodGroup*> children_of(const GroupName& name) const;
  /// Null if there is no such object.
  const OwnedGangs* find_gangs(Kind kind, const std::string& ns, const std::string& name) const;

  /// In no fixed order.
  template <class T, class Visit>
  void for_each(Visit visit) const {
    for (const auto& [key, object] : tables_[index_of<T>()]) visit(*as<T>(object));
  }

  std::vector<Object> all() const;
  std::vector<Object> by_name(Kind kind) const;
  std::size_t count(Kind kind) const { return tables_.at(static_cast<std::size_t>(kind)).size(); }

  bool is_hidden(Kind kind) const { return (access_.hidden & bit_of(kind)) != 0; }
  bool is_absent(Kind kind) const { return (access_.absent & bit_of(kind)) != 0; }
  bool is_yielded(Kind kind) const { return (access_.yielded & bit_of(kind)) != 0; }
  bool has_queues() const { return (access_.absent & queue_usage_kinds) == 0; }
  const ClusterAccess& access() const { return access_; }
  void set_access(const ClusterAccess& access) { access_ = access; }

  /// Why a pod that needs these kinds must wait, if troupe cannot list one of them.
  std::optional<Hold> hold_for(KindSet needed) const;
  /// Whether the pod names another scheduler that is running, so that troupe leaves it alone.
  bool is_left_to_its_scheduler(const Pod& pod) const;
  /// Why no pod may be evicted, or empty.
  std::string eviction_ban() const;

  /// Whether the term picks the pod. `home` is the namespace of the term's owner.
  bool term_matches(const PodTerm& term, const std::string& home, const Pod& pod) const;

  /// The selectors of the pod's Services and of its controller, joined.
  Selector siblings_of(const Pod& pod) const;

  /// Null unless the pod's controller makes a gang of all its pods.
  const OwnedGangs* gang_owner_of(const Pod& pod) const;

  /// The budgets that an eviction of the pod would draw on.
  std::vector<const DisruptionBudget*> budgets_of(const Pod& pod) const;

 private:
  template <class T, std::size_t index = 0>
  static consteval std::size_t index_of() {
    if constexpr (std::is_same_v<std::variant_alternative_t<index, Object>, Shared<T>>) {
      return index;
    } else {
      return index_of<T, index + 1>();
    }
  }

  void index(const Object& object, bool add);
  bool namespace_matches(const Selector& selector, const std::string& name) const;

  std::array<absl::flat_hash_map<std::string, Object>, kind_count> tables_;
  /// By namespace.
  absl::flat_hash_map<std::string, SelectorIndex<const Service>> services_;
  absl::flat_hash_map<std::string, SelectorIndex<const DisruptionBudget>> budgets_;
  /// Keys are namespace/kind/name.
  absl::flat_hash_map<std::string, const OwnedGangs*> gang_owners_;
  /// By the keys of the parent and the child.
  std::map<std::pair<std::string, std::string>, const PodGroup*> children_;
  ClusterAccess access_{.absent = quota_kinds};
};

/// The kind of the pod's controller, or 0 if troupe does not watch that kind.
KindSet owner_kind_of(const Pod& pod);

}  // namespace troupe
