#include "netcdf.h"

#include <fmt/format.h>
#include <hdf5.h>
#include <hdf5_hl.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <stdexcept>
#include <utility>

#include "hdf5_handle.h"
#include "reprise/base/fingerprint.h"

namespace reprise::store {
namespace {

constexpr unsigned in_creation_order = H5P_CRT_ORDER_TRACKED | H5P_CRT_ORDER_INDEXED;

hid_t text_type() {
  static const hid_t type = [] {
    const hid_t made = H5Tcopy(H5T_C_S1);
    H5Tset_size(made, H5T_VARIABLE);
    H5Tset_cset(made, H5T_CSET_UTF8);
    return made;
  }();
  return type;
}

hid_t native(Netcdf::Type type) {
  using enum Netcdf::Type;
  switch (type) {
    case int8: return H5T_NATIVE_INT8;
    case int32: return H5T_NATIVE_INT32;
    case int64: return H5T_NATIVE_INT64;
    case uint64: return H5T_NATIVE_UINT64;
    case float32: return H5T_NATIVE_FLOAT;
    case float64: return H5T_NATIVE_DOUBLE;
    case text: break;
  }
  return text_type();
}

std::vector<const char*> pointers_to(const std::vector<std::string>& texts) {
  std::vector<const char*> pointers(texts.size());
  std::ranges::transform(texts, pointers.begin(), &std::string::c_str);
  return pointers;
}

constexpr auto checksum_attribute = "checksum";

std::uint64_t checksum_of_values(Netcdf::Type type, const void* values, std::size_t count) {
  if (type != Netcdf::Type::text) {
    return checksum({static_cast<const std::byte*>(values), count * H5Tget_size(native(type))});
  }
  Fingerprint digest;
  for (const char* text : std::span(static_cast<const char* const*>(values), count)) {
    digest.add(std::string_view(text != nullptr ? text : ""));
  }
  return digest.value();
}

/// Frees the strings that HDF5 has read.
std::vector<std::string> adopt(const std::vector<char*>& pointers) {
  std::vector<std::string> texts;
  for (char* text : pointers) {
    texts.emplace_back(text != nullptr ? text : "");
    H5free_memory(text);
  }
  return texts;
}

/// The innermost cause of the last error. HDF5 gives that of a system call only within its text.
std::string last_error() {
  std::string cause;
  const auto innermost = [](unsigned depth, const H5E_error2_t* error, void* text) -> herr_t {
    if (depth == 0) *static_cast<std::string*>(text) = error->desc;
    return 0;
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, innermost, &cause);
  constexpr std::string_view label = "errno = ";
  const std::size_t at = cause.find(label);
  return at == std::string::npos ? cause : std::strerror(std::atoi(&cause[at + label.size()]));
}

}  // namespace

void Netcdf::check(std::int64_t status) const {
  if (status >= 0) return;
  throw std::runtime_error(fmt::format("cannot {} {}: {}", mode_ == Mode::read ? "read" : "write",
                                       path_.string(), last_error()));
}

Netcdf::Handle Netcdf::own(std::int64_t id) const {
  check(id);
  return Handle(id);
}

Netcdf::Netcdf(const std::filesystem::path& path, Mode mode) : path_(path), mode_(mode) {
  // After a failed write, the library's own clean-up at exit can crash.
  H5dont_atexit();
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  // Files appear whole and never change, and some file systems have no locks.
  const Handle access = own(H5Pcreate(H5P_FILE_ACCESS));
  check(H5Pset_file_locking(access, false, true));
  if (mode == Mode::read) {
    check(file_ = H5Fopen(path.c_str(), H5F_ACC_RDONLY, access));
    return;
  }
  // A buffer would be written on closing a dataset, where a failure goes unreported.
  check(H5Pset_sieve_buf_size(access, 0));
  // Only what a user added can need more than version 1.8.
  check(H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_LATEST));
  const Handle creation = own(H5Pcreate(H5P_FILE_CREATE));
  check(H5Pset_link_creation_order(creation, in_creation_order));
  check(H5Pset_attr_creation_order(creation, in_creation_order));
  check(H5Pset_obj_track_times(creation, false));
  check(file_ = H5Fcreate(path.c_str(), H5F_ACC_TRUNC, creation, access));
}

Netcdf::~Netcdf() {
  if (file_ >= 0) H5Fclose(file_);
}

void Netcdf::close() {
  // Only the flush is sure to report a full disk.
  check(H5Fflush(file_, H5F_SCOPE_LOCAL));
  check(H5Fclose(std::exchange(file_, -1)));
}

Netcdf::Handle Netcdf::open(const std::string& dataset) const {
  return own(H5Dopen2(file_, dataset.c_str(), H5P_DEFAULT));
}

Netcdf::Handle Netcdf::make(const std::string& name, Type type, std::span<const std::size_t> shape,
                            bool allocate) {
  written_.push_back(name);
  const std::vector<hsize_t> sizes(shape.begin(), shape.end());
  const Handle space = own(H5Screate_simple(int(sizes.size()), sizes.data(), nullptr));
  const Handle creation = own(H5Pcreate(H5P_DATASET_CREATE));
  check(H5Pset_attr_creation_order(creation, in_creation_order));
  check(H5Pset_obj_track_times(creation, false));
  if (allocate && type != Type::text) {
    check(H5Pset_alloc_time(creation, H5D_ALLOC_TIME_EARLY));
    check(H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER));
  }
  return own(
      H5Dcreate2(file_, name.c_str(), native(type), space, H5P_DEFAULT, creation, H5P_DEFAULT));
}

void Netcdf::dimension(const std::string& name, std::size_t size) {
  if (!dimensions_.emplace(name, size).second) return;
  const std::string label =
      fmt::format("This is a netCDF dimension but not a netCDF variable.{:10}", size);
  check(H5DSset_scale(make(name, Type::float32, {&size, 1}, false), label.c_str()));
}

Netcdf::Handle Netcdf::create(const Dataset& dataset, Type type, std::size_t coordinates) {
  const bool is_dimension = dataset.dimensions == std::vector{dataset.name};
  if (is_dimension) dimensions_.emplace(dataset.name, coordinates);
  std::vector<std::size_t> shape(dataset.dimensions.size());
  std::ranges::transform(dataset.dimensions, shape.begin(),
                         [&](const std::string& name) { return dimensions_.at(name); });
  Handle made = make(dataset.name, type, shape, true);
  if (is_dimension) {
    check(H5DSset_scale(made, dataset.name.c_str()));
  } else {
    for (unsigned axis = 0; axis < shape.size(); ++axis) {
      check(H5DSattach_scale(made, open(dataset.dimensions[axis]), axis));
    }
  }
  const char* description = dataset.description.c_str();
  attach(made, "long_name", Type::text, &description);
  return made;
}

void Netcdf::write(const Dataset& dataset, Type type, const void* values, std::size_t count) {
  const Handle made = create(dataset, type, count);
  if (H5Sget_simple_extent_npoints(own(H5Dget_space(made))) != hssize_t(count)) {
    throw std::logic_error(dataset.name + " does not fit its dimensions");
  }
  if (count == 0) return;
  check(H5Dwrite(made, native(type), H5S_ALL, H5S_ALL, H5P_DEFAULT, values));
  if (!dataset.checked) return;
  const std::uint64_t digest = checksum_of_values(type, values, count);
  attach(made, checksum_attribute, Type::uint64, &digest);
}

void Netcdf::write(const Dataset& dataset, const std::vector<std::string>& texts) {
  write(dataset, pointers_to(texts));
}

std::uint64_t Netcdf::reserve(const Dataset& dataset, Type type) {
  const haddr_t offset = H5Dget_offset(create(dataset, type, 0));
  return offset == HADDR_UNDEF ? 0 : offset;  // an empty dataset has none
}

void Netcdf::attach(std::int64_t object, const std::string& name, Type type, const void* values,
                    std::optional<std::size_t> count) {
  if (object == file_) written_.push_back(":" + name);
  const hsize_t size = count.value_or(1);
  const Handle space = own(count ? H5Screate_simple(1, &size, nullptr) : H5Screate(H5S_SCALAR));
  const Handle made =
      own(H5Acreate2(object, name.c_str(), native(type), space, H5P_DEFAULT, H5P_DEFAULT));
  check(H5Awrite(made, native(type), values));
}

void Netcdf::attribute(const std::string& name, std::int64_t number) {
  attach(file_, name, Type::int64, &number);
}

void Netcdf::real_attribute(const std::string& name, double number) {
  attach(file_, name, Type::float64, &number);
}

void Netcdf::attribute(const std::string& name, const std::string& text) {
  const char* pointer = text.c_str();
  attach(file_, name, Type::text, &pointer);
}

void Netcdf::attribute(const std::string& name, const std::vector<std::string>& texts) {
  if (!texts.empty()) attach(file_, name, Type::text, pointers_to(texts).data(), texts.size());
}

bool Netcdf::has(const std::string& dataset) const {
  return H5Lexists(file_, dataset.c_str(), H5P_DEFAULT) > 0;
}

std::vector<std::size_t> Netcdf::shape(const std::string& dataset) const {
  const Handle space = own(H5Dget_space(open(dataset)));
  std::vector<hsize_t> sizes(H5Sget_simple_extent_ndims(space));
  check(H5Sget_simple_extent_dims(space, sizes.data(), nullptr));
  return {sizes.begin(), sizes.end()};
}

std::size_t Netcdf::size(const std::string& dataset) const {
  return H5Sget_simple_extent_npoints(own(H5Dget_space(open(dataset))));
}

template <typename T>
std::optional<T> Netcdf::single_attribute(std::int64_t object, const std::string& name) const {
  if (H5Aexists(object, name.c_str()) <= 0) return std::nullopt;
  const Handle attribute = own(H5Aopen(object, name.c_str(), H5P_DEFAULT));
  if (H5Sget_simple_extent_npoints(own(H5Aget_space(attribute))) != 1) return std::nullopt;
  T number = 0;
  check(H5Aread(attribute, native(type_of<T>), &number));
  return number;
}

void Netcdf::read(const std::string& dataset, Type type, void* into, std::size_t count) const {
  if (count == 0) return;
  const Handle set = open(dataset);
  check(H5Dread(set, native(type), H5S_ALL, H5S_ALL, H5P_DEFAULT, into));
  const auto digest = single_attribute<std::uint64_t>(set, checksum_attribute);
  if (digest && *digest != checksum_of_values(type, into, count)) {
    throw std::runtime_error(dataset + " fails its checksum");
  }
}

template <>
std::vector<std::string> Netcdf::read(const std::string& dataset) const {
  return adopt(read<char*>(dataset));
}

void Netcdf::read_rows(const std::string& dataset, Type type, std::size_t first, std::size_t count,
                       std::size_t columns, void* into) const {
  const Handle set = open(dataset);
  const std::vector<std::size_t> whole = shape(dataset);
  std::vector<hsize_t> start(whole.size()), size(whole.begin(), whole.end());
  start[0] = first;
  size[0] = count;
  if (size.size() == 2) size[1] = columns;
  const Handle part = own(H5Dget_space(set));
  check(H5Sselect_hyperslab(part, H5S_SELECT_SET, start.data(), nullptr, size.data(), nullptr));
  check(H5Dread(set, native(type), own(H5Screate_simple(int(size.size()), size.data(), nullptr)),
                part, H5P_DEFAULT, into));
}

std::optional<std::uint64_t> Netcdf::offset_of(const std::string& dataset, Type type) const {
  const Handle set = open(dataset);
  const haddr_t offset = H5Dget_offset(set);
  if (offset == HADDR_UNDEF || H5Tequal(own(H5Dget_type(set)), native(type)) <= 0)
    return std::nullopt;
  return offset;
}

std::optional<std::int64_t> Netcdf::number_attribute(const std::string& name) const {
  return single_attribute<std::int64_t>(file_, name);
}

std::optional<double> Netcdf::real_attribute(const std::string& name) const {
  return single_attribute<double>(file_, name);
}

std::vector<std::string> Netcdf::text_attribute(const std::string& name) const {
  if (H5Aexists(file_, name.c_str()) <= 0) return {};
  const Handle attribute = own(H5Aopen(file_, name.c_str(), H5P_DEFAULT));
  std::vector<char*> pointers(H5Sget_simple_extent_npoints(own(H5Aget_space(attribute))));
  check(H5Aread(attribute, text_type(), pointers.data()));
  return adopt(pointers);
}

}  // namespace reprise::store
