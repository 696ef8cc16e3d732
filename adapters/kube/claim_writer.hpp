#pragma once

#include <list>
#include <map>

#include "adapters/kube/claim_requests.hpp"
#include "adapters/kube/reflector.hpp"
#include "core/binding/writes.hpp"
#include "runtime/environment.hpp"

namespace troupe {

struct OpenClaim {
  struct Write {
    /// As it stands. A failure is one for good, and is told once the cache has caught up.
    ClaimResult result;
    /// The pod's status names the claim that the write created.
    bool is_named = false;
  };

  /// A request that is guarded by `version`, and may be applied until the claim changes or the time is up.
  struct Doubt {
    std::int64_t version = 0;
    Instant until = Instant::min();
  };

  std::list<Write> writes;
  /// Its place in the queue, so that claims that are begun are finished first.
  Instant since;
  /// The claim in the last reply, which the watch may be yet to show.
  std::optional<Versioned> replied;
  Instant replied_at;
  /// The guard of the request in flight.
  std::optional<std::int64_t> sent;
  Doubt doubt;
  /// The server has refused JSON. `envelope` is the claim as protobuf once that has been read.
  bool needs_protobuf = false;
  std::string envelope;
};

/// By claim: the writes that have no result yet. Survives an adapter crash. Sorted, so that the next adapter resumes
/// them in a deterministic order.
using OpenClaims = std::map<std::string, OpenClaim>;

/// Carries out ClaimWrites. It compares the newest state that it knows with what the writes make of that, and sends one
/// request after another until they are equal.
class ClaimWriter final : public Caller {
 public:
  /// Resumes the writes that an earlier writer left open.
  ClaimWriter(OpenClaims& open, ReflectorCache& mirror, const Environment& environment, Instant now);

  void add(ClaimWrite write, Instant now);
  /// Nothing is done unless the cache has listed the claims and the pods.
  void set_synced(bool is_synced) { is_synced_ = is_synced; }
  /// Call it for each claim event from the cache.
  void claim_changed(const ResourceClaim& claim, bool removed);
  /// Forgets every write. Requests in flight are not cancelled, and their replies are ignored.
  void clear();

  std::vector<ClaimWrite> unsettled() const;
  std::vector<ClaimResult> take_results() { return std::exchange(results_, {}); }

  Instant next_due() const override { return is_synced_ ? queue_.next_due() : never; }
  std::optional<Call> next_call(Instant now) override;

 private:
  using Entry = OpenClaims::value_type;
  using Handler = void (ClaimWriter::*)(Entry&, const HttpReply&, Instant);

  /// The cached claim, or the one in the last reply if that is newer. Null if there is none.
  const Versioned* newest(const Entry& entry) const;
  bool is_in_doubt(const Entry& entry, Instant now) const;
  bool has_lost_its_pod(const ClaimWrite& write) const;
  /// What the first write, and those that can share its requests, make of the newest state.
  ClaimChange change_for(Entry& entry, Instant now) const;

  /// The next request of the first write. Nothing if that needs no more.
  std::optional<Call> next_write(Entry& entry, Instant now);
  Call write_claim(Entry& entry, const ClaimChange& change, Instant now);
  std::optional<Call> await_cache(Entry& entry, Instant now);
  Call call(const Entry& entry, HttpRequest request, Handler handler);

  void on_claim_written(Entry& entry, const HttpReply& reply, Instant now);
  void on_claim_deleted(Entry& entry, const HttpReply& reply, Instant now);
  void on_claim_read(Entry& entry, const HttpReply& reply, Instant now);
  void on_protobuf_read(Entry& entry, const HttpReply& reply, Instant now);
  void on_pod_written(Entry& entry, const HttpReply& reply, Instant now);
  void on_failure(Entry& entry, const HttpReply& reply, Instant now);
  /// False unless the reply has the claim.
  bool keep_reply(OpenClaim& open, const HttpReply& reply, Instant now);
  void await_removal(Entry& entry, Instant now);
  void go_on(const Entry& entry);

  OpenClaims& open_;
  ReflectorCache& mirror_;
  const Environment& environment_;
  WorkQueue<std::string> queue_{write_retries};
  std::vector<ClaimResult> results_;
  JsonParser parser_;
  FailureLog failures_;
  /// How often it has been cleared.
  std::uint64_t term_ = 0;
  bool is_synced_ = false;
};

}  // namespace troupe
