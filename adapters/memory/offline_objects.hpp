#pragma once

#include "adapters/http/object_source.hpp"
#include "adapters/memory/object_texts.hpp"

namespace troupe {

/// The embedded cluster of `simulate --serve`, filled from manifests and from later imports.
class OfflineObjects final : public ObjectSource {
 public:
  /// Fills the cluster, which must outlive this. `on_change` is called after each later change. Throws InputError.
  OfflineObjects(EmbeddedCluster& cluster, const Inventory& initial, std::function<void()> on_change);

  const std::vector<std::string>& notes() const { return state_->scenario->notes(); }

  void list(Kind kind, const std::function<void(const Field&)>& visit) override;
  void list_claim_templates(const std::function<void(const Field&)>& visit) override;
  void watch(const Watcher& watcher) override;
  bool import(const std::string& text, const std::function<void(std::string_view)>& configure) override;
  void reset() override;

 private:
  /// Each file's name and text.
  using Files = std::vector<std::pair<std::string, std::string>>;

  struct State {
    Inventory inventory;
    std::optional<Scenario> scenario;
    std::optional<ObjectTexts> texts;
  };

  std::unique_ptr<State> read(const Files& files);
  /// Applies the objects of that file, or of all if it is null. The cluster must be locked.
  void adopt(std::unique_ptr<State> state, const SourceFile* only);
  std::vector<Object> objects_of(Kind kind);
  std::string json_of(const Object& object);

  EmbeddedCluster& cluster_;
  std::function<void()> on_change_;
  /// One import or reset at a time.
  std::mutex changing_;
  Files files_;
  std::size_t initial_files_ = 0;
  std::uint64_t generations_ = 0;
  /// Under the cluster's lock.
  std::unique_ptr<State> state_;
};

}  // namespace troupe
