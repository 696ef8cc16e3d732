#include <nlohmann/json.hpp>

#include "cli/commands.hpp"
#include "cli/table.hpp"
#include "cli/troupe_client.hpp"

namespace troupe {

void print_status(const ServerAccess& access, bool as_json, std::ostream& out) {
  TroupeClient{access}.get("/api/v1/status", [&](const nlohmann::ordered_json& status) {
    if (as_json) {
      out << status.dump(1) << '\n';
      return;
    }
    std::vector<Cells> rows{{"ROLE", "NAME"}};
    const auto leader = status.at("leader").get<std::string>();
    rows.push_back(status.at("role") == "worker" ? Cells{"worker", status.at("name")}
                                                 : Cells{"leader", leader.empty() ? "(none)" : leader});
    for (const auto& [role, key] : {std::pair{"standby", "standbys"}, {"worker", "workers"}, {"joined", "joined"}}) {
      for (const auto& name : status.at(key)) rows.push_back({role, name.get<std::string>()});
    }
    print_aligned(std::move(rows), "", out);
  });
}

}  // namespace troupe
