#include "member_record.h"

#include <algorithm>

#include "columns.h"
#include "form_text.h"
#include "reprise/store/member.h"
#include "reprise/train/windows.h"

namespace reprise::store {
namespace {

void for_each_member_field(auto& record, const auto& visit) {
  for (const auto& field : member_texts) visit(record.*field.value);
  for (const auto& field : member_numbers) visit(record.*field.value);
  for (const auto& field : member_lists) visit(record.*field.value);
}

train::BasisMember::Table table_of(const MemberRecord& record) {
  expect(record.table_keys.size() == record.table_lengths.size(), "member_table_lengths");
  train::BasisMember::Table table;
  std::span<const double> rest = record.table_values;
  for (std::size_t i = 0; const double length : record.table_lengths) {
    expect(length >= 0 && length <= double(rest.size()), "member_table_values");
    const std::span<const double> column = rest.first(std::size_t(length));
    table[record.table_keys[i++]].assign(column.begin(), column.end());
    rest = rest.subspan(column.size());
  }
  return table;
}

}  // namespace

MemberRecord record_of(const train::BasisMember& member) {
  const auto& [model, weights] = member.network;
  MemberRecord record;
  record.name = member.name;
  record.form = form_to_text(model.form);
  record.error = member.error;
  record.method = double(model.method);
  record.activation = double(model.shape.activation);
  record.fourier = model.shape.fourier.count;
  record.outputs = model.shape.outputs;
  record.unknowns = double(model.form.size());
  record.hidden.assign(model.shape.hidden.begin(), model.shape.hidden.end());
  record.weights = weights;
  record.scale_centre = model.scales.centre;
  record.scale_radius = model.scales.radius;
  record.centre = member.frame.centre;
  record.radius = member.frame.radius;
  if (model.windows) {
    record.window_axis = model.windows->axis;
    record.window_edges = model.windows->edges;
    record.window_series = model.windows->series;
  }
  for (const auto& [key, column] : member.table) {
    record.table_keys.push_back(key);
    record.table_lengths.push_back(double(column.size()));
    record.table_values.insert(record.table_values.end(), column.begin(), column.end());
  }
  return record;
}

std::shared_ptr<const train::BasisMember> member_from(const MemberRecord& record) {
  train::Model model{};
  model.method = problem::Method(record.method);
  model.shape = {int(record.centre.size()),
                 {record.hidden.begin(), record.hidden.end()},
                 int(record.outputs),
                 network::Activation(record.activation),
                 {int(record.fourier)}};
  model.recipe.hidden = model.shape.hidden;
  model.recipe.activation = model.shape.activation;
  model.recipe.fourier = model.shape.fourier;
  model.scales.centre = record.scale_centre;
  model.scales.radius = record.scale_radius;
  model.form = form_from_text(record.form, {record.centre.size(), std::size_t(record.outputs),
                                            std::size_t(record.unknowns)});
  if (record.window_axis >= 0) {
    const train::Windows& windows =
        *(model.windows = std::make_shared<const train::Windows>(
              train::Windows{int(record.window_axis), record.window_edges, record.window_series}));
    expect(
        windows.axis < model.shape.inputs && windows.edges.size() > 1 && !windows.series.empty() &&
            windows.series.size() % (windows.count() * model.shape.output_layer().matrix().count) ==
                0,
        "member_window_series");
  }
  // The padding of a table is NaN, and so are the weights of a network that is not finite.
  network::Weights weights = record.weights;
  expect(weights.size() <= model.shape.weight_count(), "member_weights");
  weights.resize(model.shape.weight_count(), nan);
  return std::make_shared<const train::BasisMember>(
      train::Network{std::move(model), std::move(weights)},
      train::Frame{record.centre, record.radius}, record.name, record.error, table_of(record));
}

void pack_member(Bytes& bytes, const train::BasisMember& member) {
  const MemberRecord record = record_of(member);
  for_each_member_field(record, [&](const auto& field) { pack_all(bytes, field); });
}

std::shared_ptr<const train::BasisMember> unpack_member(Unpacker& from) {
  MemberRecord record;
  for_each_member_field(record, [&](auto& field) { from.fill(field); });
  return member_from(record);
}

}  // namespace reprise::store
