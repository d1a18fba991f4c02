#include "destination.h"

#include <fcntl.h>
#include <fmt/format.h>

#include <cstdlib>
#include <system_error>
#include <thread>

#include "journal.h"

namespace reprise::store {
namespace {

namespace fs = std::filesystem;

std::string in_units(double bytes) {
  return bytes < 1e9 ? fmt::format("{:.1f} MB", bytes / 1e6)
                     : fmt::format("{:.1f} GB", bytes / 1e9);
}

}  // namespace

Destination::Destination(const fs::path& given, std::span<const fs::path> inputs)
    : name_(given), path_(follow_links(given)) {
  std::error_code ignored;
  for (const fs::path& written : {path_, journal_path(path_), partial()}) {
    for (const fs::path& input : inputs) {
      if (!fs::equivalent(written, input, ignored)) continue;
      throw InputError({name_}, "writing this would replace the input " + input.string(),
                       "Give -o another path.");
    }
    if (!path_.has_filename() ||
        (fs::exists(written, ignored) && !fs::is_regular_file(written, ignored))) {
      throw InputError({name_}, fmt::format("'{}' is not a plain file", written.string()),
                       "Give -o the name of a file, such as results.h5.");
    }
  }
  try {
    lock();
  } catch (const std::system_error& error) {
    throw InputError(
        {name_}, fmt::format("cannot write here ({})", error.what()),
        "Give -o a path in a folder that exists, has room, and that you may write to.");
  }
}

void Destination::lock() {
  // The ranks of a job that was just killed take a moment to go.
  constexpr int attempts = 25;
  for (int attempt = 0; attempt < attempts; ++attempt) {
    File file(journal_path(path_), O_RDWR | O_CREAT);
    if (file.try_lock()) {
      journal_.emplace(std::move(file));
      return;
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
  std::string remedy = "Wait for it to end, or give -o another path.";
  if (const char* tasks = std::getenv("SLURM_STEP_NUM_TASKS");
      tasks != nullptr && std::atoi(tasks) > 1) {
    remedy += " If it is another task of this srun, add --mpi=pmix to make them one job.";
  }
  throw InputError({name_}, "another process is writing this file", remedy);
}

Destination::~Destination() {
  if (!journal_) return;
  std::error_code ignored;
  fs::remove(partial(), ignored);
  if (fs::is_empty(journal_->path(), ignored)) fs::remove(journal_->path(), ignored);
}

fs::path Destination::partial() const { return fs::path(path_) += ".partial"; }

bool Destination::occupied() const { return fs::exists(path_) && !fs::is_empty(path_); }

void Destination::require_space(double bytes) const {
  fs::remove(partial());  // left by a job that was killed
  const fs::space_info space = fs::space(journal_->path());
  // Some file systems give no sizes.
  if (space.capacity == 0 || bytes <= double(space.available)) return;
  throw InputError({name_},
                   fmt::format("the results need about {} more, and the disk has {} free",
                               in_units(bytes), in_units(double(space.available))),
                   "Free some space, give -o a path on another disk, or keep fewer epochs with "
                   "output.record = \"log\".");
}

void Destination::commit() {
  fs::rename(partial(), path_);
  sync_folder_of(path_);
  remove_journal();
}

void Destination::remove_journal() {
  fs::remove(journal_->path());
  journal_.reset();
}

InputError occupied_error(const Destination& destination, const std::string& cause) {
  return {{destination.name()}, cause, "Give -o another path, or add --force to replace it."};
}

}  // namespace reprise::store
