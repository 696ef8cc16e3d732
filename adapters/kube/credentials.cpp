#include "adapters/kube/credentials.hpp"

#include <absl/strings/ascii.h>

#include "adapters/codec/files.hpp"
#include "adapters/codec/limits.hpp"
#include "core/model/errors.hpp"
#include "core/model/text.hpp"

namespace troupe {
namespace {

/// A burst of 401s must not cause a burst of exec plugin runs.
constexpr Duration least_between_runs = 1s;

/// Keeps the last good value if the file is unreadable or empty, as it may be while it is replaced.
void reread(const InlineOrFile& material, std::string& value) {
  if (material.file.empty()) return;
  try {
    const auto content = to_utf8(read_file(material.file, limits::config_bytes));
    if (!trimmed(content).empty()) value = trimmed(content);
  } catch (const InputError&) {
    if (value.empty()) throw;
  }
  if (value.empty()) throw std::runtime_error{cat(material.file.string(), " is empty")};
}

}  // namespace

const Identity& Credentials::current(Instant now, WallTime date) {
  const bool rested = !connection_.exec || !loaded_at_ || now >= *loaded_at_ + least_between_runs;
  if (rested && (now >= good_until_ || was_rejected_ || !error_.empty())) {
    loaded_at_ = now;
    was_rejected_ = false;
    error_.clear();
    try {
      load(now, date);
    } catch (const std::runtime_error& error) {
      error_ = error.what();
    }
  }
  if (!error_.empty()) throw std::runtime_error{error_};
  return identity_;
}

const std::string& Credentials::authority(Instant now) {
  if (now < authority_good_until_) return authority_;
  authority_good_until_ = now + reread_every;
  auto fresh = authority_;
  reread(connection_.ca, fresh);
  // A file that is being rewritten in place may be truncated.
  if (fresh.find("-----END ") != std::string::npos) authority_ = std::move(fresh);
  return authority_;
}

void Credentials::load(Instant now, WallTime date) {
  if (connection_.exec) {
    auto [identity, expires] = run_exec_plugin(*connection_.exec, cancelled_);
    identity_ = std::move(identity);
    good_until_ = expires ? now + std::clamp<std::chrono::microseconds>(*expires - date, 0h, 24h * 365) : never;
  } else {
    reread(connection_.token, identity_.token);
    reread(connection_.certificate, identity_.certificate);
    reread(connection_.key, identity_.key);
    good_until_ = now + reread_every;
  }
  if (std::ranges::any_of(identity_.token, absl::ascii_iscntrl))
    throw std::runtime_error{"the token holds line breaks or control characters"};
}

}  // namespace troupe
