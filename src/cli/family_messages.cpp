#include "family_messages.h"

#include <map>
#include <memory>

#include "reprise/store/member.h"

namespace reprise::cli {
namespace {

/// Packing and unpacking share this list. Scales of the equations and conditions are kept only for
/// the result file's tables.
void visit_answer(auto& answer, const auto& visit) {
  auto& run = answer.run;
  auto& scales = answer.scales;
  visit(answer.error, answer.residual_error, answer.combined, answer.coefficients, answer.notes,
        run.errors, run.reference, run.reference_error, run.rms, run.e_de, run.e_bc,
        scales.unit_factor, scales.centre, scales.radius, scales.unknown, scales.unknown_centre,
        scales.equation, scales.condition);
}

store::Bytes pack_answer(const solve::FamilyAnswer& answer) {
  store::Bytes bytes;
  visit_answer(answer, [&](const auto&... fields) { store::pack_all(bytes, fields...); });
  if (answer.trained) store::pack_member(bytes, *answer.trained);
  return bytes;
}

struct FamilyWorker {
  study::Study study;
  solve::Options options;
  std::map<int, train::Basis> members;  // by family
};

}  // namespace

solve::FamilyAnswer unpack_answer(store::ByteView bytes) {
  store::Unpacker from(bytes);
  solve::FamilyAnswer answer;
  visit_answer(answer, [&](auto&... fields) { from.fill(fields...); });
  if (!from.rest().empty()) answer.trained = store::unpack_member(from);
  return answer;
}

store::Bytes pack_family_setup(const study::Source& source, const solve::Options& options) {
  store::Bytes bytes;
  store::pack_source(bytes, source);
  store::pack_all(bytes, options.tolerance, options.seconds, options.use_reference);
  return bytes;
}

store::Bytes pack_family_task(const solve::FamilyJob& job, int family,
                              std::span<const train::Basis::value_type> new_members) {
  store::Bytes bytes;
  store::pack(bytes, job);
  store::pack(bytes, family);
  for (const auto& member : new_members) store::pack_member(bytes, *member);
  return bytes;
}

farm::Work make_family_worker(store::ByteView setup) {
  store::Unpacker from(setup);
  const auto worker = std::make_shared<FamilyWorker>();
  worker->study = study::load(store::unpack_source(from));
  from.fill(worker->options.tolerance, worker->options.seconds, worker->options.use_reference);
  return [worker](store::ByteView task, farm::TaskMonitor& monitor) {
    store::Unpacker rest(task);
    const auto job = rest.value<solve::FamilyJob>();
    train::Basis& members = worker->members[rest.value<int>()];
    while (!rest.rest().empty()) members.push_back(store::unpack_member(rest));
    worker->options.is_stopped = [stop = monitor.stop()] { return stop.stop_requested(); };
    return pack_answer(do_family_job(job.kind, worker->study.settings.front().problems[job.problem],
                                     members, worker->options));
  };
}

}  // namespace reprise::cli
