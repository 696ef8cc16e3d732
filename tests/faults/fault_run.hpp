#pragma once

#include <functional>
#include <string>

namespace troupe::test {

/// Runs the real actors through a minute or two of seeded faults, then until they are idle. Throws at the first broken
/// invariant. `trace` gets a log of the run, which is the same each time for a seed.
void run_faults(unsigned seed, const std::function<void(const std::string&)>& trace);

}  // namespace troupe::test
