#pragma once

#include <sys/types.h>

#include <filesystem>
#include <string>
#include <vector>

namespace reprise::testing {

using Arguments = std::vector<std::string>;

/// How a command ended. Death by a signal gives 128 plus its number.
struct Outcome {
  int status = 0;
  std::string out, err;
};

/// A command that has been started.
struct Process {
  pid_t id = 0;
  std::filesystem::path out, err;

  Outcome wait() const;
};

/// A temporary folder, in which the built program runs. All names are relative to it.
class Folder {
 public:
  Folder();
  ~Folder();
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;

  std::filesystem::path operator/(const std::string& name) const { return path_ / name; }

  void write(const std::string& name, const std::string& bytes) const;
  std::string read(const std::string& name) const;

  /// The names of its files, sorted.
  std::vector<std::string> list() const;

  /// Runs `reprise` with these arguments: alone, or under mpirun if `ranks` is positive.
  Outcome run(const Arguments& arguments, int ranks = 0) const {
    return start(arguments, ranks).wait();
  }
  Process start(const Arguments& arguments, int ranks = 0) const;

  /// A dataset of an HDF5 file, flattened.
  std::vector<double> numbers(const std::string& file, const std::string& dataset) const;
  std::vector<std::string> strings(const std::string& file, const std::string& dataset) const;

  /// The datasets that are not bit for bit the same in two HDF5 files.
  std::vector<std::string> differences(const std::string& first, const std::string& second) const;

 private:
  std::filesystem::path root_, path_;
  mutable int started_ = 0;
};

/// The path of a file in studies/.
inline std::string shipped(const std::string& name) { return SOURCE_FOLDER "/studies/" + name; }

}  // namespace reprise::testing
