#pragma once

#include <functional>
#include <string>

namespace troupe {

/// Returns an environment variable's value, or empty if it is unset.
using Variables = std::function<std::string(const std::string& name)>;

/// The proxy that HTTPS_PROXY, HTTP_PROXY and NO_PROXY name for a server, or empty. The rules are kubectl's, which
/// differ from libcurl's: upper case comes first, ALL_PROXY is not read, and NO_PROXY takes ports and wildcards.
/// An IPv6 `host` has brackets.
std::string proxy_for(const std::string& scheme, const std::string& host, const std::string& port,
                      const Variables& variables);

}  // namespace troupe
