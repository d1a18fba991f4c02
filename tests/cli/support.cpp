#include "support.h"

#include <fcntl.h>
#include <hdf5.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <set>
#include <sstream>
#include <stdexcept>

namespace reprise::testing {
namespace {

namespace fs = std::filesystem;

std::string contents(const fs::path& path) {
  std::ostringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  return text.str();
}

/// Reads with HDF5 alone, so that the tests share nothing with the program's own reader.
class Dataset {
 public:
  Dataset(const fs::path& file, const std::string& name)
      : file_(H5Fopen(file.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT)),
        set_(H5Dopen2(file_, name.c_str(), H5P_DEFAULT)),
        type_(H5Dget_type(set_)),
        space_(H5Dget_space(set_)) {
    if (set_ < 0) throw std::runtime_error("no dataset " + name + " in " + file.string());
  }
  ~Dataset() {
    for (const hid_t id : {space_, type_, set_, file_}) H5Idec_ref(id);
  }

  template <typename T>
  std::vector<T> values(hid_t type, std::size_t each = 1) const {
    std::vector<T> all(H5Sget_simple_extent_npoints(space_) * each);
    if (!all.empty() && H5Dread(set_, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, all.data()) < 0) {
      throw std::runtime_error("cannot read a dataset");
    }
    return all;
  }

  std::vector<std::string> strings() const {
    std::vector<std::string> all;
    for (char* text : values<char*>(type_)) {
      all.emplace_back(text != nullptr ? text : "");
      H5free_memory(text);
    }
    return all;
  }

  std::vector<std::string> bits() const {
    if (H5Tget_class(type_) == H5T_STRING) return strings();
    const auto bytes = values<char>(type_, H5Tget_size(type_));
    return {std::string(bytes.begin(), bytes.end())};
  }

 private:
  hid_t file_, set_, type_, space_;
};

std::set<std::string> dataset_names(const fs::path& path) {
  const hid_t file = H5Fopen(path.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT);
  if (file < 0) throw std::runtime_error("cannot open " + path.string());
  std::set<std::string> names;
  const auto add = [](hid_t, const char* name, const H5L_info_t*, void* set) -> herr_t {
    static_cast<std::set<std::string>*>(set)->insert(name);
    return 0;
  };
  H5Literate(file, H5_INDEX_NAME, H5_ITER_INC, nullptr, add, &names);
  H5Fclose(file);
  return names;
}

}  // namespace

Outcome Process::wait() const {
  int status = 0;
  waitpid(id, &status, 0);
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), contents(out),
          contents(err)};
}

Folder::Folder() {
  std::string pattern = fs::temp_directory_path() / "reprise-test-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) throw std::runtime_error("cannot make " + pattern);
  root_ = pattern;
  path_ = root_ / "work";
  fs::create_directory(path_);
}

Folder::~Folder() {
  std::error_code ignored;
  fs::remove_all(root_, ignored);
}

void Folder::write(const std::string& name, const std::string& bytes) const {
  std::ofstream(path_ / name, std::ios::binary) << bytes;
}

std::string Folder::read(const std::string& name) const { return contents(path_ / name); }

std::vector<std::string> Folder::list() const {
  std::vector<std::string> names;
  for (const auto& entry : fs::directory_iterator(path_)) names.push_back(entry.path().filename());
  std::ranges::sort(names);
  return names;
}

Process Folder::start(const Arguments& arguments, int ranks) const {
  Arguments words;
  if (ranks > 0) {
    // Variables in place of Open MPI's options, which MPICH's launcher would refuse.
    for (const char* permission : {"OMPI_ALLOW_RUN_AS_ROOT", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM",
                                   "OMPI_MCA_rmaps_base_oversubscribe"}) {
      setenv(permission, "1", 0);
    }
    setenv("OMPI_MCA_hwloc_base_binding_policy", "none", 0);
    setenv("PRTE_MCA_rmaps_default_mapping_policy", ":oversubscribe", 0);
    setenv("PRTE_MCA_hwloc_default_binding_policy", "none", 0);
    words = {MPIRUN_PROGRAM, "-n", std::to_string(ranks)};
  }
  words.emplace_back(REPRISE_PROGRAM);
  words.insert(words.end(), arguments.begin(), arguments.end());
  std::vector<char*> pointers(words.size() + 1);
  std::ranges::transform(words, pointers.begin(), [](std::string& word) { return word.data(); });

  const std::string number = std::to_string(started_++);
  Process process{0, root_ / ("out" + number), root_ / ("err" + number)};
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addchdir_np(&actions, path_.c_str());
  posix_spawn_file_actions_addopen(&actions, 0, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, 1, process.out.c_str(), O_WRONLY | O_CREAT, 0600);
  posix_spawn_file_actions_addopen(&actions, 2, process.err.c_str(), O_WRONLY | O_CREAT, 0600);
  const int error =
      posix_spawn(&process.id, pointers[0], &actions, nullptr, pointers.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw std::runtime_error("cannot start " + words[0]);
  return process;
}

std::vector<double> Folder::numbers(const std::string& file, const std::string& dataset) const {
  return Dataset(path_ / file, dataset).values<double>(H5T_NATIVE_DOUBLE);
}

std::vector<std::string> Folder::strings(const std::string& file,
                                         const std::string& dataset) const {
  return Dataset(path_ / file, dataset).strings();
}

std::vector<std::string> Folder::differences(const std::string& first,
                                             const std::string& second) const {
  const auto left = dataset_names(path_ / first), right = dataset_names(path_ / second);
  std::set<std::string> all = left;
  all.insert(right.begin(), right.end());
  std::vector<std::string> different;
  for (const std::string& name : all) {
    if (!left.contains(name) || !right.contains(name) ||
        Dataset(path_ / first, name).bits() != Dataset(path_ / second, name).bits()) {
      different.push_back(name);
    }
  }
  return different;
}

}  // namespace reprise::testing
