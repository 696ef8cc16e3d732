#pragma once

#include <map>

#include "adapters/kube/caller.hpp"

namespace troupe {

/// Polls which resources the server has in some API groups. Unlike a watch on CRDs, this needs no RBAC.
class Discovery final : public Caller {
 public:
  static constexpr Duration poll_every = 5s;

  using Listener = std::function<void(const std::vector<std::string>& resources)>;

  /// The listener, which replaces an earlier one, hears the first answer and every change.
  void follow(const std::string& group_version, Listener listener) { groups_[group_version] = {std::move(listener)}; }

  /// Asks again now, unless it has within the last half second.
  void hurry(const std::string& group_version, Instant now);
  /// Whether every group has been answered for, since it was followed or hurried.
  bool is_current() const;
  void clear() { groups_.clear(); }

  Instant next_due() const override;
  std::optional<Call> next_call(Instant now) override;

 private:
  struct Group {
    Listener listener;
    std::optional<std::vector<std::string>> resources;
    Instant due = Instant::min();
    Instant asked_at = Instant::min();
    bool awaited = true;
  };

  std::map<std::string, Group> groups_;
};

}  // namespace troupe
