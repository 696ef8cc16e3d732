#include "adapters/manifests/known_kinds.hpp"

#include <absl/strings/ascii.h>

#include "adapters/manifests/controllers/controller.hpp"

namespace troupe {
namespace {

const std::vector<KnownKind>& known_kinds() {
  static const auto kinds = [] {
    std::vector<KnownKind> all;
    for (const auto& controller : controllers())
      all.push_back({controller.kind, controller.api_version, true, &controller});
    all.insert(all.end(),
               {{"PriorityClass", "scheduling.k8s.io/v1", false, RuleKind::priority_class},
                {"LimitRange", "v1", true, RuleKind::limit_range},
                {"RuntimeClass", "node.k8s.io/v1", false, RuleKind::runtime_class},
                {"ResourceClaimTemplate", "resource.k8s.io/v1", true, RuleKind::claim_template},
                {"TrainingRuntime", "trainer.kubeflow.org/v1alpha1", true, RuleKind::training_runtime},
                {"ClusterTrainingRuntime", "trainer.kubeflow.org/v1alpha1", false, RuleKind::training_runtime}});
    // Last, so that a ReplicaSet is taken for a workload.
    for (const auto& kind : kind_infos) all.push_back({kind.name, kind.api_version, kind.namespaced, kind.kind});
    return all;
  }();
  return kinds;
}

std::string_view api_group_of(std::string_view api_version) {
  const auto slash = api_version.find('/');
  return slash == std::string_view::npos ? "" : api_version.substr(0, slash);
}

/// From 1.36 on its PodGroups say all that it does.
bool is_newer_workload(const Manifest& manifest) {
  return manifest.kind == "Workload" && api_group_of(manifest.api_version) == "scheduling.k8s.io";
}

}  // namespace

const KnownKind* classify(const Manifest& manifest, const Field& object) {
  for (const auto& kind : known_kinds()) {
    if (kind.name == manifest.kind && kind.api_version == manifest.api_version) return &kind;
  }
  if (!std::ranges::all_of(manifest.kind, absl::ascii_isgraph))
    object["kind"].fail("must be plain ASCII letters and digits");
  if (is_newer_workload(manifest)) return nullptr;
  const auto group = api_group_of(manifest.api_version);
  if (group.empty() && is_near_miss(manifest.kind, "List")) object["kind"].fail("unknown kind; did you mean \"List\"?");
  for (const auto& kind : known_kinds()) {
    const bool own_group = group == api_group_of(kind.api_version);
    if (kind.name == manifest.kind && (own_group || group.find('.') == std::string_view::npos)) {
      object["apiVersion"].fail(
          cat("must be ", kind.api_version, " for a ", kind.name, "; found ", in_quotes(manifest.api_version)));
    }
    if (own_group && is_near_miss(manifest.kind, kind.name))
      object["kind"].fail(cat("unknown kind; did you mean \"", kind.name, "\"?"));
  }
  return nullptr;
}

std::string qualified_kind(const Manifest& manifest) {
  const auto group = api_group_of(manifest.api_version);
  return cat(manifest.kind, group.empty() ? "" : ".", group);
}

bool is_harmless(const Manifest& manifest) {
  constexpr std::array core_kinds{"ConfigMap", "Secret", "ServiceAccount", "Endpoints", "Event", "PodTemplate"};
  constexpr std::array groups{"rbac.authorization.k8s.io",
                              "networking.k8s.io",
                              "gateway.networking.k8s.io",
                              "discovery.k8s.io",
                              "events.k8s.io",
                              "coordination.k8s.io",
                              "certificates.k8s.io",
                              "apiextensions.k8s.io",
                              "apiregistration.k8s.io",
                              "flowcontrol.apiserver.k8s.io",
                              "cert-manager.io",
                              "networking.istio.io"};
  constexpr std::array monitors{"ServiceMonitor", "PodMonitor", "PrometheusRule"};
  const auto group = api_group_of(manifest.api_version);
  if (group.empty()) return std::ranges::count(core_kinds, manifest.kind) > 0;
  return std::ranges::count(groups, group) > 0 || is_newer_workload(manifest) ||
         (group == "monitoring.coreos.com" && std::ranges::count(monitors, manifest.kind) > 0);
}

std::string_view workload_kind_named(const std::string& word) {
  const auto lower = absl::AsciiStrToLower(word);
  for (const auto& controller : controllers()) {
    const auto kind = absl::AsciiStrToLower(std::string{controller.kind});
    if (lower == kind || lower == kind + "s" || (lower == "vcjob" && kind == "job")) return controller.kind;
  }
  return {};
}

}  // namespace troupe
