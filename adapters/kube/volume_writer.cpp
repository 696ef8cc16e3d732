#include "adapters/kube/volume_writer.hpp"

#include <nlohmann/json.hpp>

namespace troupe {
namespace {

/// About a minute in all.
constexpr unsigned max_volume_tries = 12;

HttpRequest volume_patch(const VolumeWrite& write, const std::string& version) {
  const auto& claim = *write.claim;
  nlohmann::json patch{{"metadata", {{"resourceVersion", version}}}};
  if (write.volume) {
    if ((*write.volume)->claim.empty())
      patch["metadata"]["annotations"][std::string{annotation::bound_by_controller}] = "yes";
    patch["spec"]["claimRef"] = {{"apiVersion", "v1"},
                                 {"kind", "PersistentVolumeClaim"},
                                 {"namespace", claim.ns},
                                 {"name", claim.name},
                                 {"uid", claim.uid}};
  } else {
    patch["metadata"]["annotations"][std::string{annotation::selected_node}] = write.node;
  }
  return {.method = "PATCH",
          .path = write.volume ? object_path(Kind::volume, "", (*write.volume)->name)
                               : object_path(Kind::claim, claim.ns, claim.name),
          .body = to_body(patch),
          .content_type = merge_patch};
}

}  // namespace

void VolumeWriter::add(VolumeWrite write, Instant now) {
  writes_[++tickets_] = std::move(write);
  queue_.add(tickets_, now);
}

void VolumeWriter::clear() {
  writes_.clear();
  queue_.clear();
  failures_.clear();
}

std::optional<Call> VolumeWriter::next_call(Instant now) {
  const auto ticket = queue_.take(now);
  if (!ticket) return std::nullopt;
  const auto& write = writes_.at(*ticket);
  const auto target = write.target();
  const auto* cached = cache_.find(kind_of(target), key_of(target));
  if (!cached || cached->object != target) {
    end(*ticket, cached && write.is_shown_by(cached->object)
                     ? ""
                     : cat(info_of(kind_of(target)).name, " ", key_of(target), " has changed"));
    return std::nullopt;
  }
  return Call{volume_patch(write, cached->version), [this, ticket = *ticket](const HttpReply& reply, Instant at) {
                if ((reply.status == 409 || is_transient(reply)) && queue_.failures(ticket) + 1 < max_volume_tries) {
                  queue_.retry(ticket, at, reply.retry_after);
                } else {
                  end(ticket, reply.ok() ? "" : describe_failure(reply));
                }
                return Flow::stop;
              }};
}

void VolumeWriter::end(std::uint64_t ticket, std::string failure) {
  queue_.erase(ticket);
  const auto entry = writes_.extract(ticket);
  if (entry && !failure.empty()) failures_.push_back({entry.mapped().pod, std::move(failure)});
}

}  // namespace troupe
