#include "problem/trial/shape_form.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <optional>

#include "problem/complaints.h"
#include "problem/trial/boolean_sum.h"
#include "problem/trial/extension.h"
#include "problem/trial/patch_fluxes.h"
#include "problem/trial/patch_values.h"
#include "reprise/expr/calculus.h"
#include "reprise/expr/program.h"
#include "reprise/problem/checks.h"

namespace reprise::problem {
namespace {

using expr::Expr;
using expr::Field;

/// A form that misses a condition by under this part of its terms needs no correction, and one that
/// has been corrected may miss by the second.
constexpr double met_already = 1e-10, met_at_last = 1e-9;

/// Each flux is weighed against every other patch, so the formula grows as their square.
constexpr std::size_t most_flux_pairs = 600;

/// A condition on all that the domain has of a face, or on what is no part of the boundary.
struct FaceCondition {
  Statement held;
  std::optional<PatchCondition> as_patch;  // if it can be met in that way too
  std::array<bool, 2> is_kept{};           // by fading corrections, without data and with
};

bool suits_patch(const Expr& formula) {
  return is_value_condition(formula) || total_order(formula) == 1;
}

/// The formula with its fields set free, if they are all held at one site.
std::optional<Expr> unheld(const Statement& condition) {
  if (sites_of(condition).size() > 1) return std::nullopt;
  return expr::replace_fields(condition.formula, [](Field field) {
    field.site = {};
    return Expr::field(field);
  });
}

unsigned held_axes(const Statement& held) { return LinearCondition(held).held; }

Form operator+(Form a, const Form& b) {
  std::ranges::transform(a, b, a.begin(), std::plus());
  return a;
}

class ShapeForm {
 public:
  ShapeForm(const Problem& problem, const Scales& scales, std::size_t most_readings)
      : problem_(problem), scales_(scales), most_readings_(most_readings), sets_(problem) {
    for (const Condition& condition : problem.conditions) sort_in(condition);
    for (int axis = 0; axis < problem.dimension(); ++axis) {
      const auto bends = [&](const PatchCondition& c) {
        return (c.patch.axes() >> axis & 1U) != 0;
      };
      if (!depends_on(problem.domain.test(), axis) && std::ranges::none_of(patches_, bends))
        straight_ |= 1U << axis;
    }
    // Values on faces are blended with those on patches, if the two meet.
    const auto gives_value = [&](const FaceCondition& face) {
      return is_movable(face) && is_value_condition(face.held.formula);
    };
    if (std::ranges::any_of(faces_, [&](const auto& f) { return gives_value(f) && is_touched(f); }))
      move_to_patches(gives_value);
  }

  Form build() {
    while (true) {
      if (std::optional<Form> form = attempt()) return *std::move(form);
    }
  }

 private:
  void sort_in(const Condition& condition) {
    const std::optional<Expr> formula = unheld(condition);
    if (!formula || (condition.part.pieces.empty() && condition.part.codimension() > 0)) {
      faces_.push_back({condition, {}});
      return;
    }
    for (std::vector<Piece>& pieces : by_surface(condition.part.pieces)) {
      PatchCondition own{&condition, *formula, pieces, patch_of(condition, pieces)};
      if (const Expr held = held_on_face(own); held.has_fields()) {
        faces_.push_back({{held, condition.text, condition.place}, {}});
        if (suits_patch(*formula)) faces_.back().as_patch = std::move(own);
      } else if (suits_patch(*formula)) {
        patches_.push_back(std::move(own));
      } else {
        throw no_trial_solution(
            problem_, condition.place,
            fmt::format(
                "`{}` gives neither one unknown's value nor a first derivative, and a trial "
                "solution can meet other conditions only on whole faces of the box",
                condition.text));
      }
    }
  }

  Patch patch_of(const Condition& condition, std::span<const Piece> pieces) const {
    try {
      return {sets_, pieces};
    } catch (const NotSmooth& fault) {
      throw fault.error(problem_, condition, "boundary");
    }
  }

  /// The formula with its fields held, if the patch is all that the domain has of a face; else 0.
  Expr held_on_face(const PatchCondition& condition) const {
    const Piece& piece = condition.pieces.front();
    return piece.face() && condition.patch.is_whole() ? piece.specialised(condition.formula) : 0.0;
  }

  bool is_movable(const FaceCondition& face) const {
    return face.as_patch && (held_axes(face.held) & ~straight_) != 0;
  }

  bool is_touched(const FaceCondition& face) const {
    return face.as_patch && std::ranges::any_of(patches_, [&](const PatchCondition& other) {
             return !meeting_points(sets_, other.patch, face.as_patch->patch).empty();
           });
  }

  template <typename Chosen>
  bool move_to_patches(const Chosen& is_chosen) {
    std::vector<FaceCondition> staying;
    std::vector<PatchCondition> moving;
    for (const FaceCondition& face : faces_) {
      if (face.as_patch && is_chosen(face)) {
        moving.push_back(*face.as_patch);
      } else {
        staying.push_back(face);
      }
    }
    faces_ = std::move(staying);
    patches_.insert(patches_.end(), moving.begin(), moving.end());
    if (!moving.empty()) values_.clear();
    return !moving.empty();
  }

  void prepare_patches() {
    std::vector<const PatchCondition*> fluxes;
    std::vector<std::vector<const PatchCondition*>> values(problem_.unknowns.size());
    for (const PatchCondition& condition : patches_) {
      const int unknown = expr::fields(condition.formula).front().unknown;
      (is_value_condition(condition.formula) ? values[unknown] : fluxes).push_back(&condition);
    }
    if (fluxes.size() * patches_.size() > most_flux_pairs * problem_.unknowns.size()) {
      throw no_trial_solution(
          problem_, fluxes.front()->source->place,
          fmt::format("the formula of a trial solution would be too long, since fluxes are given "
                      "on {} separate pieces of the boundary",
                      fluxes.size()));
    }
    // A periodic face, or a plane of symmetry, is met best if the patches' formulas mirror it.
    const bool keeps_symmetry = std::ranges::any_of(faces_, [&](const FaceCondition& face) {
      return (held_axes(face.held) & ~straight_) != 0 && (!face.as_patch || is_touched(face));
    });
    for (int k = 0; k < std::ssize(values); ++k) {
      const auto is_clamped = [&](std::size_t i) {
        return std::ranges::any_of(fluxes, [&](const PatchCondition* flux) {
          const std::vector<Field> fields = expr::fields(flux->formula);
          return std::ranges::count(fields, k, &Field::unknown) == std::ssize(fields) &&
                 share_patch(*flux, *values[k][i]);
        });
      };
      values_.emplace_back(problem_, sets_, values[k], selected(values[k], is_clamped),
                           keeps_symmetry);
    }
    fluxes_.clear();
    for (auto& group : coupled(fluxes)) fluxes_.emplace_back(problem_, sets_, group, patches_);
  }

  /// Nothing, if a face must be treated otherwise.
  std::optional<Form> attempt() {
    if (values_.empty()) prepare_patches();
    std::vector<LinearCondition> conditions;
    conditions.reserve(faces_.size());
    for (const FaceCondition& face : faces_) conditions.emplace_back(face.held);
    const BooleanSum sum(problem_, scales_, conditions, most_readings_);
    Form start = first_guess(problem_, scales_), guessed(start.size());
    for (std::size_t k = 0; k < start.size(); ++k) {
      const auto& [extension, factor] = values_[k];
      if (factor.is(1)) continue;
      if (!problem_.guess.empty()) guessed[k] = factor * (start[k] - extension);
      start[k] = extension + guessed[k];
    }
    const Form free = with_values(sum, sum.free(), false);
    const std::array parts{
        with_fluxes(sum, free, free, false),
        with_fluxes(sum, with_values(sum, sum.with_data(start), true), guessed, true)};

    std::vector<const Statement*> spoilt;
    bool keeps_more = false;
    for (std::size_t i = 0; i < faces_.size(); ++i) {
      for (const bool with_data : {false, true}) {
        if ((conditions[i].held & ~straight_) == 0 ||
            sum.meets(conditions[i], parts[with_data], with_data))
          continue;
        spoilt.push_back(&faces_[i].held);
        keeps_more = !std::exchange(faces_[i].is_kept[with_data], true) || keeps_more;
      }
    }
    const auto must_move = [&](const FaceCondition& face) {
      return std::ranges::count(spoilt, &face.held) > 0 && is_touched(face);
    };
    if (!spoilt.empty() && (std::ranges::any_of(faces_, must_move) || keeps_more)) {
      move_to_patches(must_move);
      return std::nullopt;
    }
    for (const LinearCondition& condition : conditions) check_smooth_data(condition);
    sum.verify(parts[1], parts[0]);
    for (const PatchCondition& condition : patches_) verify(condition, parts[1], parts[0]);
    return parts[1] + parts[0];
  }

  std::vector<KeptPlace> kept_places(bool with_data) const {
    std::map<std::pair<int, expr::Site>, int> orders;
    for (const FaceCondition& face : faces_) {
      if (!face.is_kept[with_data]) continue;
      for (const Field& field : expr::fields(face.held.formula)) {
        int order = 1;
        for (int axis = 0; axis < problem_.dimension(); ++axis)
          order += field.site[axis] ? field.orders[axis] : 0;
        int& known = orders[{field.unknown, field.site}];
        known = std::max(known, order);
      }
    }
    std::vector<KeptPlace> places;
    for (const auto& [key, order] : orders) {
      std::vector<Expr> offsets;
      for (int axis = 0; axis < problem_.dimension(); ++axis) {
        if (const std::optional<double> held = key.second[axis])
          offsets.push_back(1 / sets_.unit(axis) * (Expr::variable(axis) - *held));
      }
      const auto [low, high] = std::ranges::minmax(expr::evaluate(offsets[0], sets_.samples()));
      places.push_back(offsets.size() == 1 && std::min(-low, high) < met_already
                           ? KeptPlace{key.first, high > -low ? offsets[0] : -offsets[0], order}
                           : KeptPlace{key.first, dot(offsets, offsets), (order + 1) / 2});
    }
    return places;
  }

  /// A form that meets the faces' conditions, corrected to have the patches' values too.
  Form with_values(const BooleanSum& sum, Form form, bool with_data) const {
    const std::vector<KeptPlace> kept = kept_places(with_data);
    Form change(form.size());
    for (int k = 0; k < std::ssize(form); ++k) {
      const auto is_missed = [&](const PatchCondition& condition) {
        return is_value_condition(condition.formula) &&
               expr::fields(condition.formula).front().unknown == k &&
               !meets(condition, form, with_data, met_already);
      };
      if (std::ranges::none_of(patches_, is_missed)) continue;
      Expr faces = 1.0;
      for (const KeptPlace& place : kept) {
        if (place.unknown == k) faces = faces * pow(place.distance, place.order);
      }
      const auto& [extension, factor] = values_[k];
      const Expr fade = 1 / sets_.peak(faces) * faces;
      if (!with_data) {
        form[k] = (faces.is(1) ? factor : factor / (factor + fade + tiny_distance)) * form[k];
      } else if (faces.is(1)) {
        change[k] = (1 - factor) * (extension - form[k]);
      } else {
        const std::vector<Expr> weights = summing_to_one(sets_, {factor, fade});
        change[k] = weights[1] / (weights[0] + weights[1] + tiny_distance) * (extension - form[k]);
      }
    }
    return form + sum.with_zero_data(change, straight_);
  }

  Form with_fluxes(const BooleanSum& sum, const Form& form, const Form& singular,
                   bool with_data) const {
    Form change(form.size());
    for (const PatchFluxes& fluxes : fluxes_) {
      const auto is_met = [&](const PatchCondition* condition) {
        return meets(*condition, form, with_data, met_already);
      };
      if (!std::ranges::all_of(fluxes.conditions(), is_met))
        change = change + fluxes.correction(form, singular, with_data, kept_places(with_data));
    }
    return form + sum.with_zero_data(change, straight_);
  }

  /// Smooth outputs of order 1 that have no symmetry.
  Form with_some_outputs(Form form) const {
    Form outputs;
    for (std::size_t k = 0; k < form.size(); ++k) {
      const expr::Point slopes = halton(int(k) + 1, problem_.dimension());
      Expr phase = 0.3 + double(k);
      for (int axis = 0; axis < problem_.dimension(); ++axis) {
        const Axis& range = problem_.domain[axis];
        phase = phase + (1 + slopes[axis]) / range.width() * (Expr::variable(axis) - range.low);
      }
      outputs.push_back(Expr::apply(expr::Op::sin, phase));
    }
    for (Expr& unknown : form) unknown = expr::substitute(unknown, outputs);
    return form;
  }

  bool meets(const PatchCondition& condition, const Form& given, bool with_data,
             double tolerance) const {
    const Form form = with_data ? given : with_some_outputs(given);
    const Points& points = condition.patch.points;
    const auto values = [&](const Expr& formula) {
      return expr::evaluate(formula, points.list(), points.normals());
    };
    const Expr data = expr::without_fields(condition.formula);
    double allowed = with_data ? tolerance * finite_range(values(data)) : 0;
    for (const auto& [field, coefficient] : terms_of(condition.formula)) {
      const std::vector<double> inside = expr::evaluate(form[field.unknown], sets_.samples());
      double slack = tolerance * finite_range(inside) + offset_rounding * finite_peak(inside) +
                     offset_rounding * scales_.unknown[field.unknown];
      for (int axis = 0; axis < problem_.dimension(); ++axis)
        slack /= std::pow(sets_.unit(axis) * condition.patch.diameter, field.orders[axis]);
      allowed += slack * finite_peak(values(coefficient));
    }
    const Expr miss = expr::substitute(condition.formula, form) - (with_data ? 0.0 : data);
    return std::ranges::all_of(values(miss), [&](double x) { return std::abs(x) <= allowed; });
  }

  void check_smooth_data(const LinearCondition& condition) const {
    std::vector<Expr> formulas{condition.data};
    for (const FieldTerm& term : condition.terms) formulas.push_back(term.coefficient);
    for (const Expr& formula : formulas) {
      if (const std::optional<expr::Point> point = rough_point(sets_, formula, 0.0))
        throw NotSmooth{*point}.error(problem_, *condition.statement, "formula");
    }
  }

  void verify(const PatchCondition& condition, const Form& known, const Form& free) const {
    const Condition& source = *condition.source;
    if (meets(condition, free, false, met_at_last)) {
      if (meets(condition, known, true, corner_tolerance)) return;
      // Such a face is met last, and passes on what its data lack at the edge.
      for (const FaceCondition& face : faces_) {
        if ((held_axes(face.held) & ~straight_) != 0) continue;
        const Expr miss = expr::substitute(condition.formula, known);
        const Points& points = condition.patch.points;
        const Expr at_edge =
            expr::substitute(LinearCondition(face.held).left, Form(known.size(), miss));
        const double whole = finite_peak(expr::evaluate(miss, points.list(), points.normals()));
        if (finite_peak(expr::evaluate(at_edge, points.list(), points.normals())) <=
            corner_tolerance * whole)
          continue;
        throw no_trial_solution(
            problem_, source.place,
            fmt::format("the conditions `{}` and `{}` disagree where they meet, "
                        "so no trial solution meets both",
                        source.text, face.held.text));
      }
    }
    throw not_met(problem_, source);
  }

  const Problem& problem_;
  const Scales& scales_;
  std::size_t most_readings_;
  LevelSets sets_;
  unsigned straight_ = 0;  // a bit for each variable on which no patch depends
  std::vector<FaceCondition> faces_;
  std::vector<PatchCondition> patches_;
  std::vector<PatchValues> values_;  // of each unknown; empty until the patches are prepared
  std::vector<PatchFluxes> fluxes_;
};

}  // namespace

Form shape_form(const Problem& problem, const Scales& scales, std::size_t most_readings) {
  return ShapeForm(problem, scales, most_readings).build();
}

}  // namespace reprise::problem
