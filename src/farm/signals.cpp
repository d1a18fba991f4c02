#include "reprise/farm/signals.h"

#include <sys/prctl.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdlib>
#include <forward_list>

namespace reprise::farm {
namespace {

struct ExitMessage {
  std::string text;
  int exit_status;
};

std::atomic<bool> stopping = false;
std::atomic<int> grace = 0;
std::atomic<const ExitMessage*> exit_message = nullptr;
std::atomic<pid_t> parent = 0;

void handle(int signal, void (*handler)(int)) {
  struct sigaction action {};
  action.sa_handler = handler;
  action.sa_flags = SA_RESTART;
  sigaction(signal, &action, nullptr);
}

void exit_with_message(int /*signal*/) {
  const ExitMessage* message = exit_message;
  if (message == nullptr) _exit(EXIT_FAILURE);
  [[maybe_unused]] const ssize_t written =
      write(STDERR_FILENO, message->text.data(), message->text.size());
  _exit(message->exit_status);
}

}  // namespace

void catch_stop_signals(int grace_seconds) {
  grace = grace_seconds;
  handle(SIGALRM, exit_with_message);
  for (const int signal : {SIGUSR1, SIGTERM, SIGINT}) handle(signal, [](int) { request_stop(); });
}

void request_stop() {
  if (!stopping.exchange(true)) alarm(grace);
}

bool stop_requested() { return stopping; }

void set_exit_deadline(int seconds) { alarm(seconds); }

void set_exit_message(std::string message, int exit_status) {
  // Never freed: a handler on another thread may be reading any of them.
  static auto* const all = new std::forward_list<ExitMessage>;
  all->push_front({std::move(message), exit_status});
  exit_message = &all->front();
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
