#pragma once

#include <string>

namespace reprise::farm {

/// From now on USR1, TERM and INT ask for a stop. A process that has not ended `grace_seconds`
/// after the first prints its exit message and exits, whatever it is doing.
void catch_stop_signals(int grace_seconds);

/// As if such a signal had come.
void request_stop();
bool stop_requested();

/// After a stop: the process now has so long to end, in place of what was left of its grace.
void set_exit_deadline(int seconds);

/// Until this is called there is no message, and the status is 1.
void set_exit_message(std::string message, int exit_status);

/// Exits the moment that the parent process dies, so that no orphan keeps a lock.
void die_with_parent();

}  // namespace reprise::farm
