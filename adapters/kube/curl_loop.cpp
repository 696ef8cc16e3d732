#include "adapters/kube/curl_loop.hpp"

#include <algorithm>
#include <array>
#include <span>
#include <system_error>

#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <unistd.h>

namespace troupe {

CurlLoop::CurlLoop() : epoll_{epoll_create1(EPOLL_CLOEXEC)}, wake_up_{eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)} {
  epoll_event event{.events = EPOLLIN, .data = {.fd = wake_up_}};
  if (!multi_ || epoll_ctl(epoll_, EPOLL_CTL_ADD, wake_up_, &event) != 0) {
    const int error = errno;
    close(epoll_);
    close(wake_up_);
    throw std::system_error{error, std::generic_category(), "cannot set up network polling"};
  }
  curl_multi_setopt(multi(), CURLMOPT_SOCKETFUNCTION, on_socket);
  curl_multi_setopt(multi(), CURLMOPT_SOCKETDATA, this);
  curl_multi_setopt(multi(), CURLMOPT_TIMERFUNCTION, on_timer);
  curl_multi_setopt(multi(), CURLMOPT_TIMERDATA, this);
}

CurlLoop::~CurlLoop() {
  multi_.reset();
  close(epoll_);
  close(wake_up_);
}

void CurlLoop::turn() {
  using Clock = std::chrono::steady_clock;
  const auto wait = std::chrono::ceil<std::chrono::milliseconds>(std::clamp<Duration>(due_ - Clock::now(), 0s, 1h));
  std::array<epoll_event, 128> events{};
  const int ready = epoll_wait(epoll_, events.data(), events.size(), static_cast<int>(wait.count()));
  int running = 0;
  for (const auto& event : std::span{events}.first(std::max(0, ready))) {
    if (eventfd_t count = 0; event.data.fd == wake_up_) {
      eventfd_read(wake_up_, &count);
      continue;
    }
    const auto flag = [&](unsigned seen, int told) { return (event.events & seen) != 0 ? told : 0; };
    curl_multi_socket_action(multi(), event.data.fd,
                             flag(EPOLLIN | EPOLLHUP | EPOLLERR, CURL_CSELECT_IN) | flag(EPOLLOUT, CURL_CSELECT_OUT),
                             &running);
  }
  if (Clock::now() < due_) return;
  // libcurl does not call the timer callback again for an unchanged deadline, so ask for the next one.
  curl_multi_socket_action(multi(), CURL_SOCKET_TIMEOUT, 0, &running);
  long milliseconds = -1;
  curl_multi_timeout(multi(), &milliseconds);
  on_timer(multi(), milliseconds, this);
}

void CurlLoop::wake() const { eventfd_write(wake_up_, 1); }

int CurlLoop::on_socket(CURL*, curl_socket_t socket, int what, void* self, void*) {
  const int epoll = static_cast<CurlLoop*>(self)->epoll_;
  epoll_event event{
      .events = ((what & CURL_POLL_IN) != 0 ? EPOLLIN : 0U) | ((what & CURL_POLL_OUT) != 0 ? EPOLLOUT : 0U),
      .data = {.fd = socket}};
  if (what == CURL_POLL_REMOVE) {
    epoll_ctl(epoll, EPOLL_CTL_DEL, socket, nullptr);
  } else if (epoll_ctl(epoll, EPOLL_CTL_ADD, socket, &event) != 0) {
    epoll_ctl(epoll, EPOLL_CTL_MOD, socket, &event);
  }
  return 0;
}

int CurlLoop::on_timer(CURLM*, long milliseconds, void* self) {
  static_cast<CurlLoop*>(self)->due_ =
      milliseconds < 0 ? never : std::chrono::steady_clock::now() + std::chrono::milliseconds{milliseconds};
  return 0;
}

}  // namespace troupe
