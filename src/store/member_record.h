#pragma once

#include <array>
#include <memory>
#include <string>
#include <vector>

#include "reprise/train/basis.h"

namespace reprise::store {

/// All that it takes to evaluate a member of a basis, as numbers and text.
struct MemberRecord {
  std::string name, form;
  double error = 0, method = 0, activation = 0, fourier = 0, outputs = 0, unknowns = 0;
  std::vector<double> hidden, weights, scale_centre, scale_radius, centre, radius;
  double window_axis = -1;
  std::vector<double> window_edges, window_series;
  std::vector<double> table_keys, table_lengths, table_values;
};

template <typename T>
struct MemberField {
  const char *name, *description;
  T MemberRecord::*value;
  const char* dimension = nullptr;  // of a list
};

inline constexpr auto member_texts = std::to_array<MemberField<std::string>>({
    {"member_name", "Problem that it solves", &MemberRecord::name},
    {"member_form", "Its unknowns in terms of its outputs", &MemberRecord::form},
});

inline constexpr auto member_numbers = std::to_array<MemberField<double>>({
    {"member_error", "Its estimated relative error", &MemberRecord::error},
    {"member_method", "Index along methods", &MemberRecord::method},
    {"member_activation", "0 sigmoid, 1 tanh, 2 sin, 3 gaussian, 4 multiquadric",
     &MemberRecord::activation},
    {"member_fourier", "Frequencies of its Fourier features", &MemberRecord::fourier},
    {"member_outputs", "Outputs of its network", &MemberRecord::outputs},
    {"member_unknowns", "Unknowns of its problem", &MemberRecord::unknowns},
    {"member_window_axis", "The variable along which it has windows, or -1",
     &MemberRecord::window_axis},
});

inline constexpr auto member_lists = std::to_array<MemberField<std::vector<double>>>({
    {"member_hidden", "Units in each hidden layer", &MemberRecord::hidden, "member_layers"},
    {"member_weights", "Its weights", &MemberRecord::weights, "member_weight"},
    {"member_scale_centre", "Subtracted from each input", &MemberRecord::scale_centre, "variables"},
    {"member_scale_radius", "Divides each centred input", &MemberRecord::scale_radius, "variables"},
    {"member_centre", "Middle of its domain", &MemberRecord::centre, "variables"},
    {"member_radius", "Half the width of its domain", &MemberRecord::radius, "variables"},
    {"member_window_edges", "Ends of its windows", &MemberRecord::window_edges, "member_edge"},
    {"member_window_series", "Its output layer, as [window][Legendre term][output][unit]",
     &MemberRecord::window_series, "member_term"},
    {"member_table_keys", "Digests of the fields and points at which its values are kept",
     &MemberRecord::table_keys, "member_column"},
    {"member_table_lengths", "Points in each of those columns", &MemberRecord::table_lengths,
     "member_column"},
    {"member_table_values", "Those columns, end to end", &MemberRecord::table_values,
     "member_value"},
});

MemberRecord record_of(const train::BasisMember& member);

/// Its model has no problem. Throws std::runtime_error if the record contradicts itself.
std::shared_ptr<const train::BasisMember> member_from(const MemberRecord& record);

}  // namespace reprise::store
