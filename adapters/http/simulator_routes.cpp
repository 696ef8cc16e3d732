#include <cstdio>

#include "adapters/codec/redaction.hpp"
#include "adapters/codec/snapshot_format.hpp"
#include "adapters/codec/source_file.hpp"
#include "adapters/codec/yaml_writer.hpp"
#include "adapters/http/object_source.hpp"
#include "adapters/http/routes.hpp"
#include "adapters/kube/api.hpp"
#include "runtime/config_metrics.hpp"
#include "runtime/log.hpp"

namespace troupe {
namespace {

/// Buffers the snapshot on disk: a large cluster would not fit in memory, and errors must be known before replying.
std::shared_ptr<std::FILE> spool_snapshot(const Backend& backend) {
  auto* opened = std::tmpfile();
  if (!opened) throw std::runtime_error{"cannot create a temporary file"};
  const std::shared_ptr<std::FILE> file{opened, [](std::FILE* each) { std::ignore = std::fclose(each); }};
  const auto write = [&](const std::string& text) {
    if (std::fwrite(text.data(), 1, text.size(), opened) != text.size())
      throw std::runtime_error{"cannot write a temporary file"};
  };
  write(cat(R"({"schedulerConfig":)", public_document(*backend.config())));
  for (const auto& list : snapshot_lists) {
    write(cat(",\n", json_string(list.field), ":["));
    std::string_view separator;
    backend.objects->list(list.kind, [&](const Field& object) {
      if (!is_left_out_of_snapshots(list.kind, ObjectName::of(object).name))
        write(cat(std::exchange(separator, ",\n"), redacted(object.json())));
    });
    write("]");
  }
  const auto write_unless_empty = [&](std::string_view field, const auto& list) {
    bool is_begun = false;
    list([&](const Field& object) {
      write(cat(",\n", std::exchange(is_begun, true) ? "" : json_string(field) + ":[", redacted(object.json())));
    });
    if (is_begun) write("]");
  };
  for (const auto& list : device_snapshot_lists)
    write_unless_empty(list.field, [&](const auto& visit) { backend.objects->list(list.kind, visit); });
  write_unless_empty(claim_templates_field, [&](const auto& visit) { backend.objects->list_claim_templates(visit); });
  write("}\n");
  return file;
}

void export_snapshot(const Backend& backend, HttpOut response) {
  try {
    const auto file = spool_snapshot(backend);
    const auto size = std::ftell(file.get());
    response.set_content_provider(size, "application/json",
                                  [file](std::size_t offset, std::size_t, httplib::DataSink& sink) {
                                    std::string part(1 << 16, '\0');
                                    part.resize(std::fseek(file.get(), static_cast<long>(offset), SEEK_SET) == 0
                                                    ? std::fread(part.data(), 1, part.size(), file.get())
                                                    : 0);
                                    return !part.empty() && sink.write(part.data(), part.size());
                                  });
  } catch (const std::runtime_error& error) {
    refuse(response, 500, error.what());
  }
}

void stream_changes(const Backend& backend, HttpIn request, HttpOut response) {
  std::map<Kind, std::string> from;
  for (const auto& list : snapshot_lists)
    from[list.kind] = request.get_param_value(cat(list.short_name, "LastResourceVersion"));
  response.set_chunked_content_provider("application/json", [&backend, from](std::size_t, httplib::DataSink& sink) {
    const auto write = [&](Kind kind, std::string_view type, std::string_view object) {
      const auto line = cat(R"({"Kind":")", info_of(kind).plural, R"(","EventType":)", json_string(type), R"(,"Obj":)",
                            redacted(object), "}\n");
      return sink.write(line.data(), line.size());
    };
    try {
      backend.objects->watch({from, write, sink.is_writable});
    } catch (const std::runtime_error& error) {
      log::warn("a watch for the API has ended: ", error.what());
    }
    return false;
  });
}

std::optional<std::string> if_match_of(HttpIn request) {
  return request.has_header("If-Match") ? std::optional{request.get_header_value("If-Match")} : std::nullopt;
}

void post_config(const Backend& backend, HttpIn request, HttpOut response) {
  SourceFile{"the config", request.body}.read_single([&](std::string_view json) {
    const auto config = backend.reconfigure({.text = std::string{json}, .if_match = if_match_of(request)});
    response.set_header("ETag", etag_of(*config));
    response.set_content(to_body({{"needsRestart", fields_needing_restart(*config, json)}}), "application/json");
  });
  response.status = 202;
}

}  // namespace

void add_simulator_routes(httplib::Server& server, const Backend& backend, Environment& environment) {
  server.Get("/api/v1/schedulerconfiguration", [&](HttpIn request, HttpOut response) {
    const auto config = backend.config();
    const auto json = public_document(*config);
    response.set_header("ETag", etag_of(*config));
    request.get_param_value("format") == "yaml"
        ? response.set_content(to_yaml(nlohmann::ordered_json::parse(json)), "application/yaml")
        : response.set_content(json, "application/json");
  });
  server.Post("/api/v1/schedulerconfiguration", [&](HttpIn request, HttpOut response) {
    try {
      post_config(backend, request, response);
    } catch (const InputError&) {
      refused_reloads(environment.metrics, "api").Increment();
      throw;
    }
  });
  server.Put("/api/v1/reset", [&](HttpIn request, HttpOut response) {
    backend.reconfigure({.if_match = if_match_of(request)});
    backend.objects->reset();
    response.status = 202;
  });
  server.Post("/api/v1/import", [&](HttpIn request, HttpOut response) {
    if (!backend.objects->import(request.body,
                                 [&](std::string_view json) { backend.reconfigure({.text = std::string{json}}); }))
      refuse(response, 403, "troupe imports nothing into a live cluster; `troupe simulate --serve` does");
  });
  server.Get("/api/v1/export", [&, open = std::make_shared<std::atomic<int>>()](HttpIn, HttpOut response) {
    if (take_slot(*open, 2, response)) export_snapshot(backend, response);
  });
  server.Get("/api/v1/listwatchresources",
             [&, open = std::make_shared<std::atomic<int>>()](HttpIn request, HttpOut response) {
               if (take_slot(*open, 8, response)) stream_changes(backend, request, response);
             });
}

}  // namespace troupe
