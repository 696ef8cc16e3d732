#pragma once

#include <caf/send.hpp>

#include "runtime/actor.hpp"
#include "runtime/environment.hpp"

namespace troupe {

/// Owns a child actor: registers and monitors it, and stops it on destruction.
template <class Handle>
class Child {
 public:
  template <class Parent>
  Child(Parent* parent, Environment& environment, ActorInfo info, Handle handle)
      : registry_{environment.actors}, handle_{std::move(handle)} {
    info.id = id_ = enrol(caf::actor_cast<caf::actor>(handle_));
    name_ = info.name;
    registry_.add(std::move(info));
    parent->monitor(handle_);
  }

  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;

  ~Child() {
    caf::anon_send_exit(handle_, caf::exit_reason::user_shutdown);
    registry_.remove(name_, id_);
  }

  const Handle& handle() const { return handle_; }
  bool is(const caf::actor_addr& address) const { return handle_.address() == address; }

 private:
  ActorRegistry& registry_;
  Handle handle_;
  std::string name_;
  std::uint64_t id_ = 0;
};

}  // namespace troupe
