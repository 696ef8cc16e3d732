#include "adapters/kube/access_reviews.hpp"

#include <nlohmann/json.hpp>
#include <openssl/evp.h>

namespace troupe {
namespace {

std::string sha256_of(std::string_view text) {
  std::array<unsigned char, 32> digest{};
  if (EVP_Digest(text.data(), text.size(), digest.data(), nullptr, EVP_sha256(), nullptr) != 1)
    throw std::runtime_error{"cannot compute a hash"};
  return {digest.begin(), digest.end()};
}

HttpRequest token_review_request(const std::string& token) {
  constexpr std::string_view version = "authentication.k8s.io/v1";
  return {.method = "POST",
          .path = collection_path(version, "tokenreviews"),
          .body = to_body({{"apiVersion", version}, {"kind", "TokenReview"}, {"spec", {{"token", token}}}})};
}

std::optional<ReviewedUser> user_in_review(const nlohmann::json& status) {
  if (!status.value("authenticated", false)) return std::nullopt;
  auto subject = status.at("user");
  const auto name = subject.at("username").get<std::string>();
  subject.erase("username");
  subject["user"] = name;
  return ReviewedUser{name, to_body(subject)};
}

}  // namespace

HttpRequest access_review_request(nlohmann::json subject, const ResourceAttributes& attributes) {
  constexpr std::string_view version = "authorization.k8s.io/v1";
  const bool is_self = subject.is_null();
  subject["resourceAttributes"] = {{"verb", attributes.verb},         {"group", attributes.group},
                                   {"resource", attributes.resource}, {"subresource", attributes.subresource},
                                   {"namespace", attributes.ns},      {"name", attributes.name}};
  return {.method = "POST",
          .path = collection_path(version, is_self ? "selfsubjectaccessreviews" : "subjectaccessreviews"),
          .body = to_body({{"apiVersion", version},
                           {"kind", is_self ? "SelfSubjectAccessReview" : "SubjectAccessReview"},
                           {"spec", std::move(subject)}})};
}

std::optional<ReviewedUser> AccessReviews::authenticate(const std::string& token) {
  const auto key = sha256_of(token);
  {
    const std::scoped_lock lock{mutex_};
    const auto now = clock_();
    if (auto user = users_.find(key, now)) return user;
    if (rejected_.find(key, now)) return std::nullopt;
    if (!passed_.find(key, now)) {
      if (strangers_.next_token(now) > now) throw TooManyReviews{"too many unknown tokens have come; try again"};
      strangers_.take(now);
    }
  }
  auto user = user_in_review(review(token_review_request(token), "tokenreviews"));
  const std::scoped_lock lock{mutex_};
  if (user) users_.add(key, *user, clock_());
  (user ? passed_ : rejected_).add(key, true, clock_());
  return user;
}

bool AccessReviews::allows(const ReviewedUser& user, const ResourceAttributes& attributes) {
  auto request = access_review_request(nlohmann::json::parse(user.subject), attributes);
  const auto key = sha256_of(request.body);
  {
    const std::scoped_lock lock{mutex_};
    if (const auto decision = decisions_.find(key, clock_())) return *decision;
  }
  const bool is_allowed = review(std::move(request), "subjectaccessreviews").value("allowed", false);
  const std::scoped_lock lock{mutex_};
  decisions_.add(key, is_allowed, clock_());
  return is_allowed;
}

nlohmann::json AccessReviews::review(HttpRequest request, std::string_view plural) {
  request.timeout = 5s;
  const auto reply = send_(std::move(request));
  if (const auto object = nlohmann::json::parse(reply.body, nullptr, false);
      reply.ok() && object.contains("status") && object["status"].is_object())
    return object["status"];
  const std::scoped_lock lock{mutex_};
  // Without the body, which may repeat the token.
  failures_.note(cat("create ", plural), {.status = reply.status, .error = reply.error}, clock_());
  if (reply.status == 403) throw ReviewForbidden{cat("troupe may not create ", plural)};
  throw std::runtime_error{"the API server does not tell troupe what this user may do"};
}

}  // namespace troupe
