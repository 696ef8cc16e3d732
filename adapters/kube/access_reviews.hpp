#pragma once

#include <mutex>
#include <stdexcept>

#include "adapters/kube/api.hpp"
#include "adapters/kube/expiring_cache.hpp"
#include "runtime/token_bucket.hpp"

namespace troupe {

/// What a user asks to do. An empty `ns` means all namespaces, and an empty `name` all objects.
struct ResourceAttributes {
  std::string_view verb;
  std::string_view group;
  std::string_view resource;
  std::string_view subresource;
  std::string ns;
  std::string name;
};

/// `subject` has the spec's fields that say who asks. If it is null, the review is of the sender.
HttpRequest access_review_request(nlohmann::json subject, const ResourceAttributes& attributes);

struct ReviewedUser {
  std::string name;
  /// The user, groups, uid and extra, as JSON for a SubjectAccessReview's spec.
  std::string subject;
};

/// The token was not reviewed.
struct TooManyReviews : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// RBAC does not let troupe ask.
struct ReviewForbidden : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Asks the API server whose a token is and what that user may do, and keeps the answers briefly. Safe to use from any
/// thread. Calls block, and throw std::runtime_error if there is no answer.
class AccessReviews {
 public:
  static constexpr Duration answers_last = 30s;
  /// How many tokens that have never passed may be reviewed at once.
  static constexpr int burst = 100;

  explicit AccessReviews(std::function<HttpReply(HttpRequest)> send,
                         std::function<Instant()> clock = std::chrono::steady_clock::now)
      : send_{std::move(send)}, clock_{std::move(clock)} {}

  /// Nothing if the API server does not accept the token.
  std::optional<ReviewedUser> authenticate(const std::string& token);
  bool allows(const ReviewedUser& user, const ResourceAttributes& attributes);

 private:
  /// Returns the review's status.
  nlohmann::json review(HttpRequest request, std::string_view plural);

  std::function<HttpReply(HttpRequest)> send_;
  std::function<Instant()> clock_;

  std::mutex mutex_;
  // Keys are hashes. Wrong tokens are kept apart, so that a flood of them pushes no user out.
  ExpiringCache<ReviewedUser> users_{4096, answers_last};
  ExpiringCache<bool> rejected_{1024, answers_last};
  ExpiringCache<bool> decisions_{65536, answers_last};
  /// Anyone can cause a review, so they are limited, except for tokens that have passed one lately.
  TokenBucket strangers_{20, burst};
  ExpiringCache<bool> passed_{4096, 12h};
  FailureLog failures_;
};

}  // namespace troupe
