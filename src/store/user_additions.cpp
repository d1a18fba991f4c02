#include "user_additions.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <hdf5_hl.h>

#include <algorithm>
#include <cmath>
#include <iterator>
#include <set>
#include <sstream>

#include "hdf5_handle.h"
#include "renumbering.h"

namespace reprise::store {
namespace {

using Handle = Netcdf::Handle;
using Names = std::vector<std::string>;

constexpr auto own_names_attribute = "own_names";

/// For HDF5's iterators, to gather the names that they pass.
template <typename Info>
herr_t gather_name(hid_t, const char* name, const Info*, void* names) {
  static_cast<Names*>(names)->emplace_back(name);
  return 0;
}

/// Values of any type, with the strings that HDF5 allocates for them.
class RawValues {
 public:
  RawValues(hid_t type, hid_t space)
      : type_(type),
        space_(space),
        size_(H5Tget_size(type)),
        bytes_(size_ * std::max<hssize_t>(1, H5Sget_simple_extent_npoints(space))) {}
  RawValues(const RawValues&) = delete;
  ~RawValues() { H5Dvlen_reclaim(type_, space_, H5P_DEFAULT, bytes_.data()); }

  void* data() { return bytes_.data(); }
  std::span<std::byte> operator[](std::size_t index) { return {&bytes_[index * size_], size_}; }

 private:
  hid_t type_, space_;
  std::size_t size_;
  std::vector<std::byte> bytes_;
};

class AdditionCopier {
 public:
  AdditionCopier(const std::filesystem::path& from, Netcdf& to)
      : old_(from, Netcdf::Mode::read),
        new_(to),
        written_(to.written().begin(), to.written().end()) {
    const Names recorded = old_.text_attribute(own_names_attribute);
    std::istringstream words(recorded.empty() ? "" : recorded.front());
    own_ = {std::istream_iterator<std::string>(words), {}};
    if (own_.empty()) own_ = written_;  // format 1 did not record them
  }

  void copy() {
    Names paths{"."};
    old_.check(H5Lvisit(old_.id(), H5_INDEX_NAME, H5_ITER_INC, gather_name<H5L_info_t>, &paths));
    for (const std::string& path : paths) copy_additions_at(path);
    for (const auto& [path, scales] : scales_) {
      for (unsigned axis = 0; axis < scales.size(); ++axis) {
        if (scales[axis].empty()) continue;
        new_.check(
            H5DSattach_scale(new_.open(new_path(path)), new_.open(new_path(scales[axis])), axis));
      }
    }
  }

 private:
  void copy_additions_at(const std::string& path) {
    try {
      if (path != "." && !own_.contains(path)) {
        copy_link(path);
      } else if (path == "." || written_.contains(path)) {
        copy_attributes(path);
      }
    } catch (const std::runtime_error& error) {
      throw std::runtime_error(
          fmt::format("cannot keep what was added to the old file at '{}' ({})\n  If a newer HDF5 "
                      "wrote it, move it to a file of its own.",
                      path == "." ? "/" : path, error.what()));
    }
  }

  /// An addition makes way for a table that the old file did not have.
  std::string new_path(const std::string& path) const {
    const std::string top = path.substr(0, path.find('/'));
    return !own_.contains(top) && written_.contains(top) ? "user_" + path : path;
  }

  /// References, and netCDF's numbers for dimensions, mean nothing in another file.
  void copy_attributes(const std::string& path) {
    const Handle from = old_.own(H5Oopen(old_.id(), path.c_str(), H5P_DEFAULT));
    const Handle to = new_.own(H5Oopen(new_.id(), new_path(path).c_str(), H5P_DEFAULT));
    Names names;
    old_.check(
        H5Aiterate2(from, H5_INDEX_NAME, H5_ITER_INC, nullptr, gather_name<H5A_info_t>, &names));
    for (const std::string& name : names) {
      if ((path == "." && own_.contains(":" + name)) || name.starts_with("_Netcdf4") ||
          H5Aexists(to, name.c_str()) > 0) {
        continue;
      }
      const Handle attribute = old_.own(H5Aopen(from, name.c_str(), H5P_DEFAULT));
      const Handle type = old_.own(H5Tcopy(old_.own(H5Aget_type(attribute))));
      if (H5Tdetect_class(type, H5T_REFERENCE) > 0) continue;
      const Handle space = old_.own(H5Aget_space(attribute));
      RawValues values(type, space);
      old_.check(H5Aread(attribute, type, values.data()));
      const Handle made =
          new_.own(H5Acreate2(to, name.c_str(), type, space, H5P_DEFAULT, H5P_DEFAULT));
      new_.check(H5Awrite(made, type, values.data()));
    }
  }

  void copy_link(const std::string& path) {
    const std::string target = new_path(path);
    H5L_info_t link;
    old_.check(H5Lget_info(old_.id(), path.c_str(), &link, H5P_DEFAULT));
    if (link.type != H5L_TYPE_HARD) {
      std::string value(link.u.val_size, '\0');
      old_.check(H5Lget_val(old_.id(), path.c_str(), value.data(), value.size(), H5P_DEFAULT));
      new_.check(
          link.type == H5L_TYPE_SOFT
              ? H5Lcreate_soft(value.c_str(), new_.id(), target.c_str(), H5P_DEFAULT, H5P_DEFAULT)
              : H5Lcreate_ud(new_.id(), target.c_str(), link.type, value.data(), value.size(),
                             H5P_DEFAULT, H5P_DEFAULT));
      return;
    }
    const Handle object = old_.own(H5Oopen(old_.id(), path.c_str(), H5P_DEFAULT));
    if (H5Iget_type(object) == H5I_GROUP) {
      const Handle creation = old_.own(H5Gget_create_plist(object));
      const Handle fresh = new_.own(H5Pcreate(H5P_GROUP_CREATE));
      unsigned order = 0;
      old_.check(H5Pget_link_creation_order(creation, &order));
      new_.check(H5Pset_link_creation_order(fresh, order));
      new_.check(H5Pset_attr_creation_order(fresh, order));
      new_.own(H5Gcreate2(new_.id(), target.c_str(), H5P_DEFAULT, fresh, H5P_DEFAULT));
    } else if (H5Iget_type(object) != H5I_DATASET || !copy_renumbered(path)) {
      const Handle options = new_.own(H5Pcreate(H5P_OBJECT_COPY));
      new_.check(H5Pset_copy_object(options, H5O_COPY_WITHOUT_ATTR_FLAG));
      new_.check(H5Ocopy(old_.id(), path.c_str(), new_.id(), target.c_str(), options, H5P_DEFAULT));
    }
    copy_attributes(path);
  }

  /// The path of the dimension along each axis, or an empty one.
  Names scales_of(const std::string& path) const {
    const auto note = [](hid_t, unsigned, hid_t scale, void* found) -> herr_t {
      std::string name(std::max<ssize_t>(1, H5Iget_name(scale, nullptr, 0)), '\0');
      H5Iget_name(scale, name.data(), name.size() + 1);
      *static_cast<std::string*>(found) = name.substr(1);
      return 1;
    };
    const Handle set = old_.open(path);
    Names scales(old_.shape(path).size());
    for (unsigned axis = 0; axis < scales.size(); ++axis) {
      if (H5DSget_num_scales(set, axis) > 0)
        H5DSiterate_scales(set, axis, nullptr, note, &scales[axis]);
    }
    return scales;
  }

  /// False if the dataset is to be copied as it is. It then keeps its dimensions only if they fit.
  bool copy_renumbered(const std::string& path) {
    const Names scales = scales_of(path);
    const std::vector<std::size_t> shape = old_.shape(path);
    std::vector<const Renumbering*> moves(scales.size());
    for (std::size_t axis = 0; axis < scales.size(); ++axis) {
      if (!own_.contains(scales[axis])) continue;
      const auto [known, added] = renumberings_.try_emplace(scales[axis]);
      std::optional<Renumbering>& found = known->second;
      if (added) found = renumbering(old_, new_, scales[axis]);
      if (!found || found->places.size() != shape[axis]) return false;
      if (!found->moves_nothing()) moves[axis] = &*found;
    }
    scales_[path] = scales;
    if (std::ranges::count(moves, nullptr) == std::ssize(moves)) return false;
    move_values(path, shape, moves);
    return true;
  }

  /// New entries get the dataset's fill value, or NaN if it is real and declares none.
  void move_values(const std::string& path, const std::vector<std::size_t>& shape,
                   const std::vector<const Renumbering*>& moves) {
    std::vector<hsize_t> sizes(shape.begin(), shape.end());
    for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
      if (moves[axis] != nullptr) sizes[axis] = moves[axis]->size;
    }
    const Handle from = old_.open(path), old_space = old_.own(H5Dget_space(from));
    const Handle type = old_.own(H5Tcopy(old_.own(H5Dget_type(from))));
    const Handle creation = old_.own(H5Dget_create_plist(from));
    if (H5Tget_class(type) == H5T_FLOAT && H5Aexists(from, "_FillValue") <= 0) {
      const double unknown = NAN;
      new_.check(H5Pset_fill_value(creation, H5T_NATIVE_DOUBLE, &unknown));
    }
    std::vector<hsize_t> limits(sizes.size());
    old_.check(H5Sget_simple_extent_dims(old_space, nullptr, limits.data()));
    std::ranges::transform(limits, sizes, limits.begin(), std::ranges::max);
    const Handle space = new_.own(H5Screate_simple(int(sizes.size()), sizes.data(), limits.data()));
    const Handle to = new_.own(H5Dcreate2(new_.id(), new_path(path).c_str(), type, space,
                                          H5P_DEFAULT, creation, H5P_DEFAULT));
    RawValues before(type, old_space), after(type, space);
    old_.check(H5Dread(from, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, before.data()));
    new_.check(H5Dread(to, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, after.data()));
    for (std::size_t index = 0, count = old_.size(path); index < count; ++index) {
      std::size_t place = 0, stride = 1, rest = index;
      for (std::size_t axis = shape.size(); axis-- > 0;
           rest /= shape[axis], stride *= sizes[axis]) {
        const std::size_t along = rest % shape[axis];
        place += stride * (moves[axis] != nullptr ? moves[axis]->places[along] : along);
      }
      std::ranges::swap_ranges(before[index], after[place]);
    }
    new_.check(H5Dwrite(to, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, after.data()));
  }

  const Netcdf old_;
  Netcdf& new_;
  std::set<std::string> own_, written_;  // the program's names in the old file, and in the new
  std::map<std::string, std::optional<Renumbering>> renumberings_;
  std::map<std::string, Names> scales_;  // to attach once all datasets are there
};

}  // namespace

void record_own_names(Netcdf& file) {
  file.attribute(own_names_attribute, fmt::format("{}", fmt::join(file.written(), " ")));
}

void copy_user_additions(const std::filesystem::path& from, Netcdf& to) {
  AdditionCopier(from, to).copy();
}

}  // namespace reprise::store
