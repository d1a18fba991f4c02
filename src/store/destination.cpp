#include "destination.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <random>
#include <system_error>
#include <thread>
#include <tuple>

#include "journal.h"
#include "reprise/base/spelling.h"

namespace reprise::store {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view writer_prefix = "writer-";
constexpr auto partial_name = "results";

InputError busy_error(const fs::path& name) {
  return {{name},
          "another process is writing this file",
          "Wait for it to end, or give -o another path."};
}

InputError unwritable_error(const fs::path& name, const std::system_error& error) {
  return {{name},
          fmt::format("cannot write here ({})", error.what()),
          "Give -o a path in a folder that exists, has room, and that you may write to."};
}

}  // namespace

Destination::Destination(const fs::path& given, std::span<const fs::path> inputs)
    : name_(given), path_(follow_links(given)) {
  std::error_code ignored;
  for (const fs::path& written : {path_, journal_path(path_), writers()}) {
    for (const fs::path& input : inputs) {
      if (!fs::equivalent(written, input, ignored)) continue;
      throw InputError({name_}, "writing this would replace the input " + input.string(),
                       "Give -o another path.");
    }
    if (written == writers() && fs::is_directory(written, ignored)) continue;
    if (!path_.has_filename() ||
        (fs::exists(written, ignored) && !fs::is_regular_file(written, ignored))) {
      throw InputError({name_}, fmt::format("'{}' is not a plain file", written.string()),
                       "Give -o the name of a file, such as results.h5.");
    }
  }
  open_journal(false);
  first_seen_ = snapshot();
}

Destination::~Destination() {
  if (folder_.empty()) return;
  std::error_code ignored;
  if (journal_ && fs::is_empty(journal_->path(), ignored)) {
    fs::rename(journal_->path(), folder_ / "journal", ignored);
  }
  journal_.reset();  // NFS cannot remove a file that is open
  fs::remove_all(folder_, ignored);
  rmdir(writers().c_str());
}

fs::path Destination::writers() const { return fs::path(path_) += ".partial"; }

bool Destination::occupied() const { return fs::exists(path_) && !fs::is_empty(path_); }

Destination::Snapshot Destination::snapshot() const {
  struct stat journal {};
  struct stat output {};
  stat(journal_path(path_).c_str(), &journal);  // these stay 0 where there is no file
  stat(path_.c_str(), &output);
  return {journal.st_size, std::int64_t(output.st_ino), output.st_size, output.st_mtim.tv_nsec};
}

void Destination::open_journal(bool create) {
  // The ranks of a job that was just killed take a moment to go.
  constexpr int attempts = 25;
  journal_.reset();
  try {
    for (int attempt = 0; attempt < attempts; ++attempt) {
      File file(journal_path(path_), O_RDWR | O_APPEND | (create ? O_CREAT : 0));
      if (file.try_lock() && file.is_at_path()) {
        if (create) copy_access(file.path(), true);
        journal_.emplace(std::move(file));
        return;
      }
      std::this_thread::sleep_for(std::chrono::milliseconds(20));
    }
  } catch (const std::system_error& error) {
    if (!create && error.code() == std::errc::no_such_file_or_directory) return;
    throw unwritable_error(name_, error);
  }
  throw busy_error(name_);
}

void Destination::displace_others() {
  if (fs::is_regular_file(writers())) fs::remove(writers());  // as release 0.1.0 left it
  std::random_device random;
  folder_ = writers() / fmt::format("{}{:08x}{:08x}", writer_prefix, random(), random());
  fs::create_directories(folder_);
  std::vector<fs::path> others;
  for (const fs::path& entry : fs::directory_iterator(writers())) {
    if (entry != folder_ && entry.filename().string().starts_with(writer_prefix)) {
      others.push_back(entry);
    }
  }
  for (const fs::path& other : others) {
    // Renamed first, since its writer could otherwise go on adding files to it.
    const fs::path taken = folder_ / other.filename();
    std::error_code error;
    fs::rename(other, taken, error);
    if (error && error != std::errc::no_such_file_or_directory) {
      throw std::system_error(error, "cannot remove " + other.string());
    }
    fs::remove_all(taken, error);
  }
}

void Destination::claim(const std::function<void()>& inspect) {
  inspect();
  if (snapshot() != first_seen_) throw busy_error(name_);
  if (!journal_) open_journal(true);
  try {
    displace_others();
  } catch (const std::system_error& error) {
    throw unwritable_error(name_, error);
  }
  const bool same_journal = journal_ && journal_->is_at_path();
  if (!same_journal) open_journal(true);
  if (!same_journal || snapshot() != first_seen_) inspect();
}

bool Destination::is_claimed() const { return access(folder_.c_str(), F_OK) == 0; }

void Destination::require_claim() const {
  if (is_claimed()) return;
  throw std::runtime_error(fmt::format(
      "another process has taken over {}, or has removed {}. Let it end before going on.",
      name_.string(), writers().string()));
}

void Destination::require_space(double bytes) const {
  require_claim();
  const fs::space_info space = fs::space(folder_);
  // Some file systems give no sizes.
  if (space.capacity == 0 || bytes <= double(space.available)) return;
  throw InputError({name_},
                   fmt::format("the results need about {} more, and the disk has {} free",
                               in_bytes(bytes), in_bytes(double(space.available))),
                   "Free some space, give -o a path on another disk, or keep fewer epochs with "
                   "output.record = \"log\".");
}

/// Gives a file the group and mode of the output that is being replaced, as far as we may.
void Destination::copy_access(const fs::path& to, bool writable) const {
  struct stat old {};
  if (stat(path_.c_str(), &old) != 0) return;
  std::ignore = chown(to.c_str(), uid_t(-1), old.st_gid);
  chmod(to.c_str(), (old.st_mode & ALLPERMS) | (writable ? S_IRUSR | S_IWUSR : 0));
}

fs::path Destination::make_partial() const {
  require_claim();
  const File partial(folder_ / partial_name, O_WRONLY | O_CREAT);
  copy_access(partial.path(), true);
  return partial.path();
}

void Destination::publish() {
  copy_access(folder_ / partial_name, false);
  try {
    fs::rename(folder_ / partial_name, path_);
  } catch (const std::system_error&) {
    require_claim();
    throw;
  }
  sync_folder_of(path_);
}

void Destination::commit() {
  publish();
  remove_journal();
}

void Destination::remove_journal() {
  std::error_code error;
  fs::rename(journal_path(path_), folder_ / "journal", error);
  // If this writer was displaced, the journal is another's now.
  if (error && error != std::errc::no_such_file_or_directory) {
    throw std::system_error(error, "cannot remove " + journal_path(path_).string());
  }
  journal_.reset();
  fs::remove(folder_ / "journal", error);
}

void Destination::empty_journal() {
  if (journal_ && journal_->size() == 0) return;
  remove_journal();
  require_claim();
  open_journal(true);
}

InputError occupied_error(const Destination& destination, const std::string& cause) {
  return {{destination.name()}, cause, "Give -o another path, or add --force to replace it."};
}

}  // namespace reprise::store
