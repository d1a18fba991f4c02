// Preloaded, this makes a program see what other clusters have:
//   OTHER_LOCKS=local    every lock is granted, as when locks do not reach other nodes
//   OTHER_LOCKS=missing  every lock fails, as on some Lustre mounts
//   OTHER_LIBM=1         some functions differ in their last bit

#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/syscall.h>
#include <unistd.h>

static int pretend_to_lock(const char* how) {
  enum { not_supported = 524 };  // the kernel's ENOTSUPP
  if (strcmp(how, "local") == 0) return 0;
  errno = not_supported;
  return -1;
}

int flock(int fd, int operation) {
  const char* how = getenv("OTHER_LOCKS");
  return how != NULL ? pretend_to_lock(how) : (int)syscall(SYS_flock, fd, operation);
}

int fcntl(int fd, int cmd, ...) {
  va_list rest;
  va_start(rest, cmd);
  void* argument = va_arg(rest, void*);
  va_end(rest);
  const char* how = getenv("OTHER_LOCKS");
  if (how != NULL && (cmd == F_SETLK || cmd == F_OFD_SETLK)) return pretend_to_lock(how);
  return (int)syscall(SYS_fcntl, fd, cmd, argument);
}

int fcntl64(int fd, int cmd, ...) __attribute__((alias("fcntl")));

static double shifted(double value) {
  return getenv("OTHER_LIBM") != NULL && value != round(value) ? nextafter(value, INFINITY) : value;
}

#define SHIFT(name) \
  double name(double x) { return shifted(((double (*)(double))dlsym(RTLD_NEXT, #name))(x)); }
SHIFT(erf)
SHIFT(asinh)
SHIFT(sinh)
SHIFT(exp)

double pow(double x, double y) {
  return shifted(((double (*)(double, double))dlsym(RTLD_NEXT, "pow"))(x, y));
}
