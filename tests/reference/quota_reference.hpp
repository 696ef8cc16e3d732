#pragma once

#include <map>

#include "core/config/quota_args.hpp"
#include "core/model/object.hpp"

namespace troupe::test::naive {

/// Each quota's figures in one resource, by Figure, worked out from the objects alone with no sum kept. It knows one
/// tree, and the quotas that have objects.
std::map<std::string, std::vector<std::int64_t>> quota_figures(const std::vector<Object>& objects,
                                                               const QuotaArgs& args, const std::string& resource);

}  // namespace troupe::test::naive
