#pragma once

#include "core/status/quota_profiles.hpp"
#include "core/status/quota_reports.hpp"

namespace troupe {

/// For the binder: gathers what the quota and profile controllers publish.
class QuotaReporter {
 public:
  /// The ledger must outlive the reporter.
  explicit QuotaReporter(const Ledger& ledger) : ledger_{ledger} {}

  /// Call after the ledger applies each entry.
  void note(const LogEntry& entry, const Changes& changes);

  bool has_updates() const { return figures_changed_ || profiles_changed_; }

  // Both return nullopt if nothing has changed.
  std::optional<QuotaUpdates> take_quota_updates();
  std::optional<ProfileUpdates> take_profile_updates();

  /// Warning events for pods in a parent quota, one per pod.
  std::vector<Event> take_warnings();

 private:
  std::vector<Shared<Quota>> missing_built_ins() const;

  const Ledger& ledger_;
  bool figures_changed_ = false;
  bool profiles_changed_ = false;
  bool pods_moved_ = false;
  /// By key.
  absl::flat_hash_map<std::string, QuotaReport> reported_;
  std::vector<Shared<Quota>> missing_;
  std::vector<ProfileReport> profiles_;
  absl::flat_hash_set<std::string> warned_;
};

}  // namespace troupe
