#pragma once

#include "core/ledger/ledger.hpp"

namespace troupe {

/// What an ElasticQuotaProfile calls for.
struct ProfileReport {
  Shared<QuotaProfile> profile;
  /// Its quota as it is, if there is one, and as it should be.
  std::optional<Shared<Quota>> current;
  Shared<Quota> wanted;

  bool operator==(const ProfileReport&) const = default;
};

/// All profiles.
struct ProfileNews {
  std::vector<ProfileReport> profiles;
};

/// By key. Of profiles that name one quota, only the oldest is reported.
std::vector<ProfileReport> review_profiles(const Ledger& ledger);

}  // namespace troupe
