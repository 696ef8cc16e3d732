#include "actors/federation/federation.hpp"
#include "core/federation/type_syncer.hpp"
#include "runtime/actor.hpp"
#include "runtime/log.hpp"
#include "runtime/work_queue.hpp"

namespace troupe {
namespace {

/// Limits the objects with a PlanRequest or a write to the host cluster in flight.
constexpr std::size_t most_objects_at_once = 16;

constexpr EventType invalid_name{"Warning", "InvalidName", "Reading"};

/// Syncs one federated type to the member clusters. If the type has a scheduler, each object is first planned on the
/// same state that is then propagated, so no copy is created or deleted on a stale plan.
class Propagator {
 public:
  using Handle = PropagatorActor;

  Propagator(Handle::pointer self, FederationContext context, PropagatorConfig charter)
      : self_{self}, context_{std::move(context)}, charter_{std::move(charter)}, syncer_{charter_.type} {
    self_->send(context_.host, WatchObjects{object_watch, ObjectListener{self_}, charter_.type.federated.path()});
    if (charter_.spaces || charter_.type.is_of_namespaces())
      self_->send(context_.host, WatchObjects{space_watch, ObjectListener{self_},
                                              charter_.spaces.value_or(charter_.type.target).path()});
  }

  Handle::behavior_type behavior() {
    return {
        [this](const RequeueObject& request) {
          touch_all(request.key, request.key.empty());
          work();
        },
        [this](Tick) { work(); },
        [this](const MemberList& roll) {
          follow(roll);
          work();
        },
        [this](const ObjectEvents& events) {
          observe(events);
          work();
        },
    };
  }

 private:
  static constexpr std::uint64_t object_watch = 0;
  static constexpr std::uint64_t space_watch = 1;

  struct Link {
    ApiActor api;
    std::uint64_t watch = 0;
  };

  struct Progress {
    Instant review_due = Instant::min();
    bool is_undecided = false;
    /// The generation for which template warnings have been recorded.
    std::optional<std::int64_t> warned;
  };

  Instant now() const { return self_->clock().now(); }

  // The work queue is keyed by the copy. A Namespace has the key NAME, but its FederatedNamespace has NAME/NAME.
  std::string federated_key(const std::string& key) const {
    return charter_.type.is_of_namespaces() ? cat(key, "/", key) : key;
  }

  void touch(const std::string& key) {
    if (const auto found = progress_.find(key); found != progress_.end()) found->second.review_due = Instant::min();
    keys_.wake(key, now());
  }

  /// Requeues the key or, with `is_prefix`, all keys that start with it.
  void touch_all(const std::string& key, bool is_prefix) {
    if (!is_prefix) {
      touch(key);
      return;
    }
    const auto& all = objects_.all();
    for (auto object = all.lower_bound(key); object != all.end() && object->first.starts_with(key); ++object)
      touch(charter_.type.is_of_namespaces() ? name_in(*object->second) : object->first);
  }

  void follow(const MemberList& roll) {
    roll_ = roll;
    std::map<std::string, Link> wanted;
    for (const auto& member : roll.members) {
      if (member.is_ready && roll.adapters.contains(member.name)) wanted[member.name] = {roll.adapters.at(member.name)};
    }
    for (const auto& [name, link] : links_) {
      if (const auto kept = wanted.find(name); kept != wanted.end() && kept->second.api == link.api) {
        kept->second = link;
        continue;
      }
      self_->send(link.api, WatchObjects{link.watch, ObjectListener{self_}});
      syncer_.outposts.erase(name);
    }
    links_ = std::move(wanted);
    for (auto& [name, link] : links_) {
      if (!syncer_.outposts.try_emplace(name).second) continue;
      link.watch = ++last_watch_;
      self_->send(link.api, WatchObjects{link.watch, ObjectListener{self_}, charter_.type.target.path(),
                                         cat(managed_label, "=true")});
    }
    touch_all("", true);
  }

  void observe(const ObjectEvents& events) {
    if (events.watch == object_watch) {
      for (const auto& key : objects_.apply(events)) observe_object(key);
    } else if (events.watch == space_watch) {
      for (const auto& key : spaces_.apply(events))
        touch_all(charter_.spaces ? key.substr(0, key.find('/') + 1) : key, charter_.spaces.has_value());
    }
    for (const auto& [name, link] : links_) {
      if (link.watch != events.watch) continue;
      auto& outpost = syncer_.outposts.at(name);
      for (const auto& key : outpost.copies.apply(events)) touch(key);
      if (events.list || (events.failed && !std::exchange(outpost.is_unreadable, true))) touch_all("", true);
    }
  }

  void observe_object(const std::string& key) {
    const auto name = key.substr(key.find('/') + 1);
    if (!charter_.type.is_of_namespaces()) {
      touch(key);
    } else if (federated_key(name) == key) {
      touch(name);
    } else if (const auto* object = objects_.find(key)) {
      record({event_on(**object, invalid_name, "a FederatedNamespace must have the name of its namespace")});
    }
  }

  void work() {
    const bool needs_spaces = charter_.spaces || charter_.type.is_of_namespaces();
    if (!roll_ || !objects_.is_listed() || (needs_spaces && !spaces_.is_listed())) return;
    while (in_flight_ < most_objects_at_once) {
      const auto key = keys_.take(now());
      if (!key) {
        alarm_.set(self_, keys_.next_due());
        return;
      }
      reconcile(*key);
    }
  }

  void reconcile(const std::string& key) {
    const auto* object = objects_.find(federated_key(key));
    if (!object) progress_.erase(key);
    if (charter_.type.is_of_namespaces() && is_system_namespace(key, context_.options.ns)) {
      keys_.done(key, now());
    } else if (object && is_being_deleted(**object)) {
      has_finalizer(**object, sync_finalizer) ? propagate(key) : keys_.done(key, now());
    } else if (object && charter_.propagates() && !has_finalizer(**object, sync_finalizer)) {
      write(key, {"PATCH",
                  charter_.type.federated.path_of(key_in(**object)),
                  {},
                  finalizer_patch(**object, sync_finalizer, true)});
    } else if (object && charter_.scheduler && now() >= progress_[key].review_due) {
      review(key, *object);
    } else {
      propagate(key);
    }
  }

  const Document* space_of(const Tree& object) const {
    return charter_.spaces ? spaces_.find(cat(namespace_in(object), "/", namespace_in(object))) : nullptr;
  }

  void review(const std::string& key, const Document& object) {
    const auto* space = space_of(*object);
    PlanRequest request{charter_.type.federated.kind, object, space ? *space : Document{}, *roll_};
    for (const auto& [name, outpost] : syncer_.outposts) {
      const auto* copy = outpost.copies.find(key);
      if (outpost.copies.is_listed()) request.copies[name] = copy ? *copy : Document{};
    }
    progress_[key].review_due = never;
    const auto go_on = [this, key](const PlanResult& ruling) {
      --in_flight_;
      auto& progress = progress_[key];
      const bool is_stale = progress.review_due == Instant::min();
      progress.is_undecided = !ruling.is_decided || is_stale;
      if (ruling.needs_recheck) progress.review_due = std::min(progress.review_due, now() + federation_recheck);
      ruling.planned->is_null() ? propagate(key)
                                : write(key, {"PUT", charter_.type.federated.path_of(key), {}, ruling.planned});
      work();
    };
    ++in_flight_;
    // The timeout is needed because a plugin that is stopped meanwhile never replies.
    self_->request(charter_.scheduler, 5min, std::move(request)).then(go_on, [go_on](const caf::error&) {
      go_on({.is_decided = false, .needs_recheck = true});
    });
  }

  void propagate(const std::string& key) {
    const auto* object = objects_.find(federated_key(key));
    const auto* federated = object ? object->get() : nullptr;
    const auto* space = federated ? space_of(*federated) : nullptr;
    const auto* own = charter_.type.is_of_namespaces() ? spaces_.find(key) : nullptr;
    Progress none;
    auto& progress = federated ? progress_[key] : none;
    if (federated && charter_.scheduler && !is_being_deleted(*federated))
      keys_.wake(key, std::max(progress.review_due, now()));
    if (!charter_.propagates()) {
      keys_.done(key, now());
      return;
    }
    auto course = syncer_.advance({key, federated, space ? space->get() : nullptr,
                                   own ? text_at(**own, "metadata", "uid") : "", progress.is_undecided},
                                  (*roll_)->members, now(), context_.environment->date(now()));
    if (const auto generation = federated ? number_at(*federated, "metadata", "generation") : std::nullopt;
        std::exchange(progress.warned, generation) != generation)
      record(template_warnings(*federated));
    record(std::move(course.events));
    for (auto& [member, request] : course.requests) send_to_member(key, member, std::move(request));
    keys_.wake(key, course.next);
    if (course.is_released) {
      write(key, {"PATCH",
                  charter_.type.federated.path_of(key_in(*federated)),
                  {},
                  finalizer_patch(*federated, sync_finalizer, false)});
    } else if (course.status) {
      const Tree patch{{"metadata", {{"resourceVersion", part(*federated, "metadata", "resourceVersion")}}},
                       {"status", *course.status}};
      write(key, {"PATCH", charter_.type.federated.path_of(key_in(*federated), "status"), {}, patch});
    } else {
      keys_.done(key, now());
    }
  }

  void send_to_member(const std::string& key, const std::string& member, CopySyncer::Request request) {
    const auto& link = links_.at(member);
    const bool had_copy = syncer_.outposts.at(member).copies.find(key) != nullptr;
    call_api(self_, link.api, std::move(request.call),
             [this, key, member, had_copy, act = request.act, watch = link.watch](const ApiReply& reply) {
               if (!links_.contains(member) || links_.at(member).watch != watch) return;
               auto& outpost = syncer_.outposts.at(member);
               // The reply may be older than a deletion that the watch has shown.
               const bool has_gone = had_copy && !outpost.copies.find(key);
               if (reply.ok() && act != CopySyncer::Act::remove && is_managed(*reply.body) && !has_gone)
                 outpost.copies.put(reply.body);
               if (act != CopySyncer::Act::remove && act != CopySyncer::Act::create &&
                   (reply.status == 404 || (reply.ok() && !is_managed(*reply.body))))
                 outpost.copies.erase(key);
               const auto event = outpost.sites[key].settle(act, reply, now());
               if (const auto* object = objects_.find(federated_key(key)); event && object)
                 record({event_on(**object, *event->first, cat(member, ": ", event->second))});
               if (const auto found = progress_.find(key); found != progress_.end())
                 found->second.review_due = std::min(found->second.review_due, now() + federation_recheck);
               keys_.wake(key, now());
               work();
             });
  }

  /// Writes the federated object, or reads it again after a conflict, and then requeues its key.
  void write(const std::string& key, ApiCall call) {
    ++in_flight_;
    const bool is_read = call.method == "GET";
    call_api(self_, context_.host, std::move(call), [this, key, is_read](const ApiReply& reply) {
      --in_flight_;
      const auto own_key = federated_key(key);
      if (!reply.ok() || is_read) progress_[key].review_due = Instant::min();
      if (reply.status == 409 || (reply.status == 404 && !is_read)) {
        write(key, {.path = charter_.type.federated.path_of(own_key)});
      } else if (reply.ok() || reply.status == 404) {
        // Removing the last finalizer deletes the object, and the reply may not have a new resourceVersion.
        if (reply.status == 404 ||
            (is_being_deleted(*reply.body) && items_at(*reply.body, "metadata", "finalizers").empty()))
          objects_.erase(own_key);
        const bool is_updates = !objects_.find(own_key) || objects_.put(reply.body);
        keys_.wake(key, is_updates || !is_read ? now() : now() + first_federation_retry);
        keys_.done(key, now());
      } else {
        log::warn("cannot write ", charter_.type.federated.kind, " ", own_key, ": ", reply.error);
        keys_.retry(key, now());
      }
      work();
    });
  }

  void record(std::vector<Event> events) {
    if (!events.empty()) self_->send(context_.recorder, RecordEvents{std::move(events)});
  }

  Handle::pointer self_;
  FederationContext context_;
  PropagatorConfig charter_;
  Store objects_;
  /// The FederatedNamespaces or, when propagating Namespaces themselves, the host cluster's Namespaces.
  Store spaces_;
  std::optional<Shared<MemberList>> roll_;
  TypeSyncer syncer_;
  std::map<std::string, Link> links_;
  std::uint64_t last_watch_ = space_watch;
  std::map<std::string, Progress> progress_;
  WorkQueue<std::string> keys_{{first_federation_retry, longest_federation_retry, 100, 1000}};
  std::size_t in_flight_ = 0;
  Alarm alarm_;
};

}  // namespace

PropagatorActor spawn_propagator(caf::actor_system& system, const FederationContext& context,
                                 const PropagatorConfig& charter) {
  return spawn_state<Propagator>(system, context, charter);
}

}  // namespace troupe
