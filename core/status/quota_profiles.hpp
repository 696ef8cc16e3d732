#pragma once

#include "core/ledger/ledger.hpp"

namespace troupe {

/// The ElasticQuota that an ElasticQuotaProfile should have.
struct ProfileReport {
  Shared<QuotaProfile> profile;
  /// The quota as it is, if it exists, and as it should be.
  std::optional<Shared<Quota>> current;
  Shared<Quota> wanted;

  bool operator==(const ProfileReport&) const = default;
};

/// The reports for all profiles, not only those that changed.
struct ProfileUpdates {
  std::vector<ProfileReport> profiles;
};

/// Sorted by the quota's key. If several profiles name the same quota, only the oldest is reported.
std::vector<ProfileReport> review_profiles(const Ledger& ledger);

}  // namespace troupe
