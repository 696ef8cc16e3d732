#pragma once

#include <functional>
#include <map>

#include "core/model/resources.hpp"
#include "core/model/time.hpp"

namespace troupe {

/// What each namespace has used of each queue, summed over time.
class ResourceSeconds {
 public:
  /// A queue's name and a namespace.
  using Account = std::pair<std::string, std::string>;
  /// In cores, bytes or units.
  using Use = FlatMap<double>;

  /// From `now` on the account uses that much.
  void set(const Account& account, Use use, WallTime now);
  /// For when this process no longer follows the cluster.
  void stop(WallTime now);

  /// It first drops the accounts that have been idle for a day.
  void visit(WallTime now, const std::function<void(const Account&, const std::string& resource, double)>& visit);

  /// Of the last change.
  WallTime date() const { return date_; }

 private:
  struct Sum {
    Use total;
    Use use;
    WallTime since;
  };

  std::map<Account, Sum> sums_;
  WallTime date_;
};

/// See `unit_of`.
inline double in_units(std::string_view resource, double amount) {
  return amount / static_cast<double>(unit_of(resource));
}

}  // namespace troupe
