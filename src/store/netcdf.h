#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

namespace reprise::store {

/// An HDF5 file, with all that netCDF-4 asks of one: every axis of every dataset has a named
/// dimension. Datasets are contiguous, at the root, and hold numbers or strings.
class Netcdf {
 public:
  enum class Mode { create, read };
  enum class Type { int8, int32, int64, uint64, float32, float64, text };

  template <typename T>
  static constexpr Type type_of = std::is_same_v<T, std::int8_t>     ? Type::int8
                                  : std::is_same_v<T, std::int32_t>  ? Type::int32
                                  : std::is_same_v<T, std::int64_t>  ? Type::int64
                                  : std::is_same_v<T, std::uint64_t> ? Type::uint64
                                  : std::is_same_v<T, float>         ? Type::float32
                                  : std::is_same_v<T, double>        ? Type::float64
                                                                     : Type::text;

  /// A dataset that is named after its one dimension defines that dimension, as its coordinates.
  struct Dataset {
    std::string name;
    std::vector<std::string> dimensions;
    std::string description;
    bool checked = true;  // whether `write` adds a checksum, which `read` then checks
  };

  Netcdf(const std::filesystem::path& path, Mode mode);
  Netcdf(const Netcdf&) = delete;
  ~Netcdf();

  /// Ends the writing, and throws if any of it failed.
  void close();

  /// Adds a dimension without coordinates, unless it exists.
  void dimension(const std::string& name, std::size_t size);

  /// 0 if there is none yet.
  std::size_t dimension_size(const std::string& name) const {
    return dimensions_.contains(name) ? dimensions_.at(name) : 0;
  }

  template <typename T>
  void write(const Dataset& dataset, const std::vector<T>& values) {
    static_assert(type_of<T> != Type::text);
    write(dataset, type_of<T>, values.data(), values.size());
  }
  void write(const Dataset& dataset, const std::vector<const char*>& texts) {
    write(dataset, Type::text, texts.data(), texts.size());
  }
  void write(const Dataset& dataset, const std::vector<std::string>& texts);

  /// Adds a dataset that the caller will write straight into the file, at the offset returned.
  std::uint64_t reserve(const Dataset& dataset, Type type);

  void attribute(const std::string& name, std::int64_t number);
  void real_attribute(const std::string& name, double number);
  void attribute(const std::string& name, const std::string& text);
  void attribute(const std::string& name, const std::vector<std::string>& texts);

  /// The datasets written so far, and the attributes, each after a colon.
  const std::vector<std::string>& written() const { return written_; }

  bool has(const std::string& dataset) const;
  std::vector<std::size_t> shape(const std::string& dataset) const;
  std::size_t size(const std::string& dataset) const;

  template <typename T>
  std::vector<T> read(const std::string& dataset) const {
    std::vector<T> values(size(dataset));
    read(dataset, type_of<T>, values.data(), values.size());
    return values;
  }

  /// The first `columns` of some rows of a matrix, or whole rows of an array that has more axes.
  void read_rows(const std::string& dataset, Type type, std::size_t first, std::size_t count,
                 std::size_t columns, void* into) const;

  /// Where a dataset's values lie in the file, unless a tool has since compressed or converted it.
  std::optional<std::uint64_t> offset_of(const std::string& dataset, Type type) const;

  std::optional<std::int64_t> number_attribute(const std::string& name) const;
  std::optional<double> real_attribute(const std::string& name) const;

  /// Empty if there is none.
  std::vector<std::string> text_attribute(const std::string& name) const;

  /// For code that calls HDF5 itself. Failures throw an error that names the file.
  class Handle;
  std::int64_t id() const { return file_; }
  Handle own(std::int64_t id) const;
  void check(std::int64_t status) const;
  Handle open(const std::string& dataset) const;

 private:
  template <typename T>
  std::optional<T> single_attribute(std::int64_t object, const std::string& name) const;
  Handle make(const std::string& name, Type type, std::span<const std::size_t> shape,
              bool allocate);
  Handle create(const Dataset& dataset, Type type, std::size_t coordinates);
  void write(const Dataset& dataset, Type type, const void* values, std::size_t count);
  void attach(std::int64_t object, const std::string& name, Type type, const void* values,
              std::optional<std::size_t> count = {});
  void read(const std::string& dataset, Type type, void* into, std::size_t count) const;

  std::filesystem::path path_;
  Mode mode_;
  std::int64_t file_ = -1;
  std::map<std::string, std::size_t> dimensions_;
  std::vector<std::string> written_;
};

template <>
std::vector<std::string> Netcdf::read(const std::string& dataset) const;

}  // namespace reprise::store
