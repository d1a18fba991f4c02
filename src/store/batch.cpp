#include "reprise/store/batch.h"

#include <cstddef>

#include "format.h"
#include "frame.h"
#include "reprise/base/fingerprint.h"
#include "reprise/problem/inverse.h"
#include "reprise/study/limits.h"
#include "reprise/train/plain_network.h"

namespace reprise::store {
namespace {

static_assert(sizeof(RecordHead) == 128, "a new layout needs a new FrameHead::this_format");
static_assert(study::limits::epochs + 1 < 1 << 24 && study::limits::constants + 1 < 1 << 8);

void pack_facts(Bytes& bytes, const ModelFacts& facts) {
  for (const ScaleTable& table : scale_tables) pack_list(bytes, facts.scales.*table.list);
  pack<std::int32_t>(bytes, facts.scales.unit_factor);
  pack_all(bytes, facts.reference, facts.reference_error, facts.epoch_operations, facts.stages,
           facts.grid, facts.form);
}

ModelFacts unpack_facts(Unpacker& from) {
  ModelFacts facts;
  for (const ScaleTable& table : scale_tables) from.fill(facts.scales.*table.list);
  facts.scales.unit_factor = from.value<std::int32_t>() != 0;
  from.fill(facts.reference, facts.reference_error, facts.epoch_operations, facts.stages,
            facts.grid, facts.form);
  return facts;
}

std::set<std::string> unpack_names(Unpacker& from) {
  std::vector<std::string> names;
  from.fill(names);
  return {names.begin(), names.end()};
}

}  // namespace

std::uint64_t checksum_of(const RecordHead& head, const std::array<ByteView, part_count>& parts) {
  const Outcome& outcome = head.outcome;
  Fingerprint digest;
  digest.add(head.identity)
      .add(head.seed)
      .add(outcome.choice)
      .add(outcome.status)
      .add(outcome.fault);
  for (const OutcomeColumn& each : outcome_columns) digest.add(each.in(outcome));
  for (int part = 0; part < part_count; ++part) {
    if (part < e_data || !parts[part].empty()) digest.add(checksum(parts[part]));
  }
  return digest.value();
}

BatchBuilder::BatchBuilder(const BatchHead& head, std::size_t expected_bytes,
                           const Platforms& platforms) {
  constexpr std::size_t room_for_head = 1024;
  frame_.reserve(room_for_head + (head.facts ? head.facts->form.size() : 0) + expected_bytes);
  pack(frame_, FrameHead());
  pack(frame_, head.model);
  pack(frame_, head.seconds);
  pack<std::uint64_t>(frame_, head.facts.has_value());
  if (head.facts) pack_facts(frame_, *head.facts);
  pack_all(frame_, platforms.libms, platforms.instruction_families);
}

void BatchBuilder::add(RecordHead head, const std::array<ByteView, part_count>& parts) {
  head.weights = parts[final_weights].size() / sizeof(double);
  head.kept = parts[rms].size() / sizeof(float);
  head.fit_curves =
      parts[e_data].empty() ? 0 : 1 + parts[fitted_by_epoch].size() / parts[e_data].size();
  head.outcome.checksum = checksum_of(head, parts);
  pack(frame_, head);
  for (int part = 0; part < part_count; ++part) {
    if (parts[part].size() != head.size_of(Part(part))) {
      throw std::logic_error("a run's arrays differ in length");
    }
    append(frame_, parts[part]);
  }
}

void BatchBuilder::add(const RecordHead& head, const train::Run& run) {
  const auto view = [](const auto& list) { return std::as_bytes(std::span(list)); };
  RecordHead filled = head;
  filled.outcome.status = run.status;
  filled.outcome.fault = run.fault;
  filled.outcome.errors = run.errors;
  if (!run.rms.empty()) filled.outcome.last_rms = run.rms.back();
  std::vector<float> by_constant(run.fitted.size());
  for (std::size_t i = 0; i < by_constant.size(); ++i) {
    const std::size_t kept = run.e_data.size(), constants = run.fitted.size() / kept;
    by_constant[i] = run.fitted[i % kept * constants + i / kept];
  }
  add(filled, {view(run.final_weights), view(run.initial_weights), view(run.rms), view(run.e_de),
               view(run.e_bc), view(run.e_data), view(by_constant)});
}

Bytes BatchBuilder::seal() && {
  seal_frame(frame_);
  return std::move(frame_);
}

Batch::Batch(ByteView sealed) : frame(sealed) {
  Unpacker from(sealed.subspan(sizeof(FrameHead)));
  head.model = from.value<std::uint64_t>();
  head.seconds = from.value<double>();
  if (from.value<std::uint64_t>() != 0) head.facts = unpack_facts(from);
  platforms = {unpack_names(from), unpack_names(from)};
  while (!from.rest().empty()) {
    const auto record = Unpacker(from.rest()).value<RecordHead>();
    records.push_back({record, from.bytes(record.offset_of(part_count)).data()});
  }
}

RecordHead layout_of(const study::Study& study, const study::Kind& kind) {
  RecordHead head;
  const network::Shape shape = trained_shape(study, kind);
  head.weights = kind.is_import() && takes_plain_networks(study, kind)
                     ? train::plain_weight_count(shape)
                     : shape.weight_count();
  head.kept = has_curves(study, kind) ? study.schedule.kept.size() : 0;
  const problem::Problem& problem = target_of(study, kind);
  head.fit_curves = head.kept > 0 && is_inverse(problem) ? 1 + problem.fitted.size() : 0;
  return head;
}

}  // namespace reprise::store
