#pragma once

#include <sstream>

#include <nlohmann/json.hpp>

#include "cli/command_line.hpp"
#include "runtime/log.hpp"
#include "tests/support/scratch.hpp"

namespace troupe::test {

struct CommandResult {
  int status = 0;
  std::string out;
  std::string err;

  nlohmann::json json() const { return nlohmann::json::parse(out); }

  /// Of `-o json`: `POD=NODE` for each pod, with spaces between.
  std::string places() const {
    std::vector<std::string> places;
    const auto report = json();
    for (const auto& pod : report["pods"])
      places.push_back(
          cat(pod["name"].get<std::string>(), "=", pod["node"].is_null() ? "" : pod["node"].get<std::string>()));
    return join(places, " ");
  }
};

inline CommandResult run_command(std::vector<std::string> arguments) {
  std::ostringstream out;
  std::ostringstream err;
  const int status = run_command_line(std::move(arguments), out, err);
  log::configure(log::Level::error, log::Format::text);
  return {status, out.str(), err.str()};
}

inline CommandResult simulate_text(std::string_view manifests, const std::string& format = "json") {
  const Scratch scratch;
  return run_command({"simulate", "-f", scratch.write("in.yaml", manifests), "-o", format});
}

/// One YAML document. `fields` is the inside of a flow map.
inline std::string manifest(std::string_view api_version, std::string_view kind, std::string_view name,
                            std::string_view fields) {
  return cat("---\n{apiVersion: ", api_version, ", kind: ", kind, ", metadata: {name: ", name, "}, ", fields, "}\n");
}

inline std::string node_manifest(std::string_view name, int cores = 4) {
  return manifest("v1", "Node",
                  cat(name, ", labels: {kubernetes.io/hostname: ", name, ", topology.kubernetes.io/zone: ", name, "}"),
                  cat("status: {capacity: {cpu: ", cores, ", memory: 16Gi, pods: 110}}"));
}

inline std::string pod_spec(std::string_view resources, std::string_view more = "") {
  return cat("spec: {containers: [{name: c, image: i, resources: {", resources, "}}], ", more, "}");
}

inline std::string pod_manifest(std::string_view name, std::string_view resources, std::string_view more = "") {
  return manifest("v1", "Pod", name, pod_spec(resources, more));
}

}  // namespace troupe::test
