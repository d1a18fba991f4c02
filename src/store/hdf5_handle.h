#pragma once

#include <hdf5.h>

#include <utility>

#include "netcdf.h"

namespace reprise::store {

/// Owns an identifier of HDF5.
class Netcdf::Handle {
 public:
  explicit Handle(hid_t id) : id_(id) {}
  Handle(Handle&& other) noexcept : id_(std::exchange(other.id_, -1)) {}
  ~Handle() {
    if (id_ >= 0) H5Idec_ref(id_);
  }
  operator hid_t() const { return id_; }

 private:
  hid_t id_;
};

}  // namespace reprise::store
