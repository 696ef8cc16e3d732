#include <nlohmann/json.hpp>

#include "adapters/kube/api_session.hpp"
#include "cli/commands.hpp"
#include "cli/tree_tables.hpp"
#include "core/ledger/ledger.hpp"

namespace troupe {

void list_quotas(const ClusterOptions& cluster, const std::string& config, bool as_json, std::ostream& out) {
  Ledger ledger{{.quota = config.empty() ? QuotaArgs{} : load_config(config).quota}};
  ApiSession api{connect(cluster)};
  ReflectorCache mirror;
  api.list({Kind::quota}, mirror);
  if (mirror.cache.access.absent != 0)
    throw std::runtime_error{"the cluster has no ElasticQuota CRD; `troupe crds | kubectl apply -f -` installs it"};
  api.list({Kind::quota_profile, Kind::node, Kind::pod}, mirror);
  fill(ledger, mirror.cache, std::chrono::floor<WallTime::duration>(std::chrono::system_clock::now()));
  as_json ? print_items(quota_items(ledger), out) : print_aligned(quota_table(ledger), "", out);
}

}  // namespace troupe
