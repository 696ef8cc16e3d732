#include "cli/snapshot.hpp"

#include <ostream>

#include "adapters/codec/redaction.hpp"
#include "adapters/codec/snapshot_format.hpp"
#include "adapters/codec/yaml_writer.hpp"
#include "cli/commands.hpp"

namespace troupe {
namespace {

bool is_served(ApiSession& api, const KindInfo& info) {
  const auto listed = api.send({.path = cat(info.group().empty() ? "/api/" : "/apis/", info.api_version)});
  return listed.ok() ? listed.body.find(json_string(info.plural)) != std::string::npos : listed.status != 404;
}

}  // namespace

Snapshot Snapshot::of(ApiSession& api, bool as_json, std::ostream& notes) {
  std::vector<KindInfo> kinds{kind_infos.begin(), kind_infos.end()};
  // These apply to the pods that a simulation adds to the snapshot.
  kinds.insert(
      kinds.end(),
      {claim_template_info,
       {{}, "LimitRange", "v1", "limitranges", true, "new pods get no default resources"},
       {{}, "RuntimeClass", "node.k8s.io/v1", "runtimeclasses", false, "new pods cannot name one"},
       {{}, "TrainingRuntime", "trainer.kubeflow.org/v1alpha1", "trainingruntimes", true, "no TrainJob can name one"},
       {{},
        "ClusterTrainingRuntime",
        "trainer.kubeflow.org/v1alpha1",
        "clustertrainingruntimes",
        false,
        "no TrainJob can name one"}});
  const auto version = kubernetes_version_in(api.send({.path = "/version"})).value_or(default_kubernetes_version);
  Snapshot snapshot{as_json ? cat(R"({"apiVersion": "v1", "kind": "List", "metadata": {"annotations": {")",
                                  annotation::kubernetes_version, R"(": "1.)", version, R"("}}, "items": [)", "\n")
                            : list_header(version)};
  for (const auto& info : kinds) {
    const auto bit = &info - kinds.data() < std::ssize(kind_infos) ? bit_of(info.kind) : 0;
    if (bit != 0 && (snapshot.served & versions_of(info.kind)) != 0) continue;
    const auto add = [&](const Field& object) {
      nlohmann::ordered_json json{{"apiVersion", info.api_version}, {"kind", info.name}};
      json.update(nlohmann::ordered_json::parse(object.json()));
      redact(json);
      snapshot.text += as_json ? cat(snapshot.objects == 0 ? "" : ",\n", json.dump())
                               : to_yaml(nlohmann::ordered_json::array({json}));
      ++snapshot.objects;
    };

    try {
      if (api.visit(info.api_version, info.plural, add)) snapshot.served |= bit;
    } catch (const ListForbidden&) {
      if (info.if_hidden.empty()) throw;
      // RBAC refuses even what the server does not have.
      if (!is_served(api, info)) continue;
      snapshot.served |= bit;
      snapshot.forbidden |= bit;
      notes << "warning: you may not list " << info.plural << ", so the snapshot has none\n";
    }
  }
  if (as_json) snapshot.text += "]}\n";
  return snapshot;
}

void save_snapshot(const ClusterOptions& cluster, bool as_json, std::ostream& out, std::ostream& notes) {
  ApiSession api{connect(cluster)};
  const auto snapshot = Snapshot::of(api, as_json, notes);
  out << snapshot.text;
  notes << "saved " << counted(snapshot.objects, "object") << '\n';
}

}  // namespace troupe
