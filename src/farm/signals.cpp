#include "reprise/farm/signals.h"

#include <sys/prctl.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdlib>
#include <forward_list>

namespace reprise::farm {
namespace {

struct LastWords {
  std::string text;
  int exit_status;
};

std::atomic<bool> stopping = false;
std::atomic<int> grace = 0;
std::atomic<const LastWords*> last_words = nullptr;
std::atomic<pid_t> parent = 0;

void handle(int signal, void (*handler)(int)) {
  struct sigaction action {};
  action.sa_handler = handler;
  action.sa_flags = SA_RESTART;
  sigaction(signal, &action, nullptr);
}

void leave(int /*signal*/) {
  const LastWords* words = last_words;
  if (words == nullptr) _exit(EXIT_FAILURE);
  [[maybe_unused]] const ssize_t written =
      write(STDERR_FILENO, words->text.data(), words->text.size());
  _exit(words->exit_status);
}

}  // namespace

void catch_stop_signals(int grace_seconds) {
  grace = grace_seconds;
  handle(SIGALRM, leave);
  for (const int signal : {SIGUSR1, SIGTERM, SIGINT}) handle(signal, [](int) { request_stop(); });
}

void request_stop() {
  if (!stopping.exchange(true)) alarm(grace);
}

bool stop_requested() { return stopping; }

void set_last_words(std::string words, int exit_status) {
  // Never freed: a handler on another thread may be reading any of them.
  static auto* const all = new std::forward_list<LastWords>;
  all->push_front({std::move(words), exit_status});
  last_words = &all->front();
}

void die_with_parent() {
  parent = getppid();
  // The signal also comes when only the thread that started this process ends.
  handle(SIGRTMIN, [](int) {
    if (getppid() != parent) _exit(EXIT_FAILURE);
  });
  prctl(PR_SET_PDEATHSIG, SIGRTMIN);
}

}  // namespace reprise::farm
