#pragma once

#include <functional>
#include <string>

namespace troupe::test {

/// The real actors through a minute or two of seeded faults, and then to rest. It throws at the first broken invariant.
/// `trace` hears of all that happens, which is the same each time for a seed.
void live_through_night(unsigned seed, const std::function<void(const std::string&)>& trace);

}  // namespace troupe::test
