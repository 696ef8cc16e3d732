#include "adapters/codec/redaction.hpp"
#include "adapters/codec/yaml_writer.hpp"
#include "adapters/kube/api_session.hpp"
#include "cli/commands.hpp"

namespace troupe {

void save_snapshot(const ClusterOptions& cluster, bool as_json, std::ostream& out, std::ostream& notes) {
  std::vector<KindInfo> kinds{kind_infos.begin(), kind_infos.end()};
  // Admission applies these to the pods that a simulation adds to the snapshot.
  kinds.insert(kinds.end(),
               {{{}, "LimitRange", "v1", "limitranges", true, "new pods get no default resources"},
                {{}, "RuntimeClass", "node.k8s.io/v1", "runtimeclasses", false, "new pods cannot name one"}});
  ApiSession api{connect(cluster)};
  // Print nothing until all is read, so that a failure leaves no partial snapshot.
  std::string items;
  std::size_t count = 0;
  for (const auto& info : kinds) {
    const auto add = [&](const Field& object) {
      nlohmann::ordered_json json{{"apiVersion", info.api_version}, {"kind", info.name}};
      json.update(nlohmann::ordered_json::parse(object.json()));
      redact(json);
      items += as_json ? cat(count == 0 ? "" : ",\n", json.dump()) : to_yaml(nlohmann::ordered_json::array({json}));
      ++count;
    };
    const auto before = count;
    try {
      api.visit(info.api_version, info.plural, add);
    } catch (const std::runtime_error& error) {
      if (info.if_hidden.empty() || before != count ||
          std::string_view{error.what()}.find("HTTP 403") == std::string_view::npos)
        throw;
      notes << "warning: you may not list " << info.plural << ", so the snapshot has none\n";
    }
  }
  if (as_json) {
    out << R"({"apiVersion": "v1", "kind": "List", "items": [)" << '\n' << items << "]}\n";
  } else {
    out << "apiVersion: v1\nkind: List\nitems:\n" << items;
  }
  notes << "saved " << counted(count, "object") << '\n';
}

}  // namespace troupe
