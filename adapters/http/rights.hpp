#pragma once

#include "adapters/http/access.hpp"
#include "adapters/kube/access_reviews.hpp"

namespace troupe {

// What a user's rights in Kubernetes allow in troupe. Both throw std::runtime_error if the API server does not answer.

Viewer viewer_of(const Delegation& delegation, const ReviewedUser& user);

/// A right that the route needs and the user lacks, in words. Empty if there is none.
std::string missing_right(const Delegation& delegation, const ReviewedUser& user, const Visit& visit);

}  // namespace troupe
