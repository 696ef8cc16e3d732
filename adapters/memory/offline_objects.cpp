#include "adapters/memory/offline_objects.hpp"

#include <thread>

namespace troupe {

OfflineObjects::OfflineObjects(EmbeddedCluster& cluster, const Inventory& initial, std::function<void()> on_change)
    : cluster_{cluster}, on_change_{std::move(on_change)}, initial_files_{initial.files().size()} {
  cluster_.cache().access.kubernetes_version = initial.kubernetes_version();
  for (const auto& file : initial.files()) files_.emplace_back(file.name(), file.text());
  adopt(read(files_), nullptr);
  cluster_.json_of = [this](const Object& object) { return state_->texts->of(object).dump(); };
}

void OfflineObjects::list(Kind kind, const std::function<void(const Field&)>& visit) {
  JsonParser parser;
  for (const auto& object : objects_of(kind)) visit(parser.parse(json_of(object)).value());
}

void OfflineObjects::list_claim_templates(const std::function<void(const Field&)>& visit) {
  const std::scoped_lock no_import{changing_};
  JsonParser parser;
  for (const auto& manifest : state_->inventory.manifests()) {
    if (manifest.role == Role{RuleKind::claim_template}) visit(parser.parse(manifest.json).value());
  }
}

void OfflineObjects::watch(const Watcher& watcher) {
  std::map<Kind, std::map<std::string, Object>> known;
  for (bool is_first = true; watcher.is_wanted(); is_first = false, std::this_thread::sleep_for(250ms)) {
    for (const auto& [kind, version] : watcher.from) {
      auto before = std::exchange(known[kind], {});
      for (const auto& object : objects_of(kind)) {
        const auto old = before.extract(known[kind].emplace(key_of(object), object).first->first);
        const bool is_news = old ? old.mapped() != object : !is_first || version.empty();
        if (is_news && !watcher.on_change(kind, old ? "MODIFIED" : "ADDED", json_of(object))) return;
      }
      for (const auto& [key, object] : before) {
        if (!watcher.on_change(kind, "DELETED", json_of(object))) return;
      }
    }
  }
}

bool OfflineObjects::import(const std::string& text, const std::function<void(std::string_view)>& configure) {
  const std::scoped_lock one_at_a_time{changing_};
  if (trimmed(text).empty()) throw InputError{"the import is empty"};
  auto files = files_;
  files.emplace_back("the import", text);
  auto state = read(files);
  const auto* imported = &state->inventory.files().back();
  if (const auto& config = state->inventory.config(); config && config->file == imported) configure(config->json);
  files_ = std::move(files);
  {
    const std::scoped_lock lock{cluster_.mutex};
    adopt(std::move(state), imported);
  }
  on_change_();
  return true;
}

void OfflineObjects::reset() {
  const std::scoped_lock one_at_a_time{changing_};
  files_.resize(initial_files_);
  auto state = read(files_);
  {
    const std::scoped_lock lock{cluster_.mutex};
    cluster_.wipe();
    adopt(std::move(state), nullptr);
  }
  on_change_();
}

std::unique_ptr<OfflineObjects::State> OfflineObjects::read(const Files& files) {
  auto state = std::make_unique<State>();
  state->inventory.given_kubernetes_version = cluster_.cache().access.kubernetes_version;
  for (const auto& [name, text] : files) state->inventory.add_text(name, text);
  state->scenario.emplace(state->inventory, std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now()),
                          generations_++);
  state->texts.emplace(*state->scenario, cluster_);
  return state;
}

void OfflineObjects::adopt(std::unique_ptr<State> state, const SourceFile* only) {
  state_ = std::move(state);
  const auto& scenario = *state_->scenario;
  for (const auto& item : scenario.items()) {
    if (item.object && (!only || item.manifest->file == only)) cluster_.apply({*item.object});
  }
  for (const auto& object : scenario.extras()) {
    if (kind_of(object) != Kind::claim || !cluster_.cache().find(Kind::claim, key_of(object))) cluster_.apply({object});
  }
  cluster_.claims().templates = scenario.claim_templates();
  cluster_.settle();
}

std::vector<Object> OfflineObjects::objects_of(Kind kind) {
  const std::scoped_lock lock{cluster_.mutex};
  return cluster_.cache().list(kind);
}

std::string OfflineObjects::json_of(const Object& object) {
  const std::scoped_lock lock{cluster_.mutex};
  return cluster_.json_of(object);
}

}  // namespace troupe
