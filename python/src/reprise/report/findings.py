"""What a study found, in sentences. Every number and verdict is one that the program stored."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from reprise.kinds import UNSOLVED_ERROR, final_error, from_scratch, with_reuse
from reprise.report.focus import Focus
from reprise.report.names import case_name, kind_name
from reprise.report.reuse_findings import reuse_findings
from reprise.results import values
from reprise.text import counted, listed, number

SKEW = 3  # a mean this many times the median is the work of a few runs
_UNTESTED = "This was not tested against chance."
NO_TOLERANCE = (
    "The file does not record the tolerance. The exit status of solve told whether it was met."
)


def describe(focus: Focus) -> str:
    table, results = focus.table, focus.results
    if focus.is_solve:
        count = results.sizes["run"]
        solved = "One problem" if count == 1 else counted(count, "problem")
        return f"{solved}, solved by reprise solve."
    parts = [counted(table["target"].nunique(), "problem")]
    if (settings := table["setting"].nunique()) > 1:
        parts.append(counted(settings, "setting"))
    methods = sorted(table["method"].unique())
    parts += [
        f"the method{'s' * (len(methods) > 1)} {listed(methods)}",
        counted(len(np.unique(values(results, "seed_index"))), "seed"),
        counted(values(results, "epoch")[-1], "epoch"),
    ]
    return f"{counted(results.sizes['run'], 'run')}: {', '.join(parts)}."


def findings(focus: Focus, classes: pd.DataFrame | None) -> list[str]:
    if focus.is_solve:
        return list(_of_solve(focus) if focus.results.sizes["run"] == 1 else _of_family(focus))
    if focus.table["diverged"].sum() == focus.table["seeds"].sum():
        return [*_of_shard(focus), "Every run diverged, so there is no result."]
    return [
        *_of_shard(focus),
        *_of_divergence(focus.table),
        *reuse_findings(with_reuse(focus.table)),
        *_of_scratch(focus),
        *_of_settings(focus),
        *_of_skew(focus.table),
        *_of_classes(focus, classes),
    ]


def _of_solve(focus: Focus) -> Iterator[str]:
    kind = focus.table.iloc[0]
    if (members := focus.results.sizes.get("members", 1)) > 1:
        yield f"The solution of {kind.target} is a combination of {members} networks."
    else:
        table = "member_hidden" if "member_hidden" in focus.results else "setting_hidden"
        hidden = "×".join(f"{units:.0f}" for units in values(focus.results, table)[0] if units > 0)
        yield f"The network for {case_name(kind)} has {hidden} hidden units."
    if kind.diverged:
        yield "It is not finite, so it is no solution."
        return
    if kind.has_reference:
        reference = values(focus.results, "reference_kind")[0, kind.target_index]
        names = {"exact": "the exact solution", "file": "the reference file"}
        against = names.get(str(reference), "a classical reference")
        yield f"Its relative RMS error against {against} is {number(kind.relative_error)}."
    else:
        yield "There is no reference solution, so its error was not measured."
    if np.isfinite(estimate := focus.results.attrs.get("solve_error", np.nan)):
        yield f"The solver's own estimate of the relative error is {number(estimate)}."
    yield f"Its RMS residual on unseen points is {number(kind.median_final_residual)}."
    yield NO_TOLERANCE


def _of_family(focus: Focus) -> Iterator[str]:
    results = focus.results
    errors = values(results, "estimated_error")
    worst = values(results, "target")[errors.argmax()]
    yield f"Their solutions are made from {counted(results.sizes['members'], 'network')}."
    yield f"The largest estimated error is {number(errors.max())}, for {worst}."
    yield NO_TOLERANCE


def _of_shard(focus: Focus) -> Iterator[str]:
    index, count = (focus.results.attrs[f"shard_{name}"] for name in ("index", "count"))
    if count > 1:
        yield (
            f"This file is only shard {index}/{count} of a study, so all that follows is partial. "
            "reprise merge joins the shards."
        )


def _of_divergence(table: pd.DataFrame) -> Iterator[str]:
    diverged, runs = table["diverged"].sum(), table["seeds"].sum()
    if diverged:
        worst = table.iloc[int(table["diverged"].argmax())]
        yield (
            f"{diverged:,.0f} of {counted(runs, 'run')} diverged, {worst.diverged:,.0f} of them "
            f"for {kind_name(worst)}. Each counts as an infinite error."
        )


def _unsolved(kinds: pd.DataFrame) -> str:
    """Says which errors are bad."""
    bad, limit = kinds[kinds["relative_error"] > UNSOLVED_ERROR], f"{UNSOLVED_ERROR:g}"
    if bad.empty:
        return f"An error above {limit} would mean that a problem is not solved."
    names = listed([case_name(kind) for kind in bad.itertuples()])
    return f"It is above {limit}, which means not solved, for {names}."


def _of_scratch(focus: Focus) -> Iterator[str]:
    scratch = from_scratch(focus.table)
    measured = scratch[np.isfinite(scratch["relative_error"])]
    if len(measured):
        ordered = measured.sort_values("relative_error", kind="stable")
        ends = [
            f"{number(kind.relative_error)} for {case_name(kind)}"
            for kind in ordered.iloc[[0, -1]].itertuples()
        ]
        span = f"is {ends[0]}" if len(measured) == 1 else f"runs from {ends[0]} to {ends[1]}"
        yield f"From scratch, the median relative error {span}. {_unsolved(measured)}"
    errors = scratch.assign(error=final_error(scratch)).pivot(
        index=["setting", "target"], columns="method", values="error"
    )
    if len(errors.columns) < 2:
        return
    ratios = (errors["penalty"] / errors["trial"]).dropna()
    if ratios.empty:
        return
    leader = "trial" if (ratios > 1).sum() >= (ratios < 1).sum() else "penalty"
    ratios = ratios if leader == "trial" else 1 / ratios
    if (wins := (ratios > 1).sum()) == 0:
        return
    lead = f"by a factor of {number(ratios.max())}"
    if len(ratios) > 1:
        cases = "problems" if focus.table["setting"].nunique() == 1 else "problems and settings"
        lead = f"in {wins:,} of {len(ratios):,} {cases}, at most {lead}"
    yield f"From scratch, {leader} ends with the lower median error, {lead}. {_UNTESTED}"


def _of_settings(focus: Focus) -> Iterator[str]:
    scratch = from_scratch(focus.table)
    scratch = scratch[np.isfinite(final_error(scratch))]
    if scratch["setting"].nunique() < 2:
        return
    cases = final_error(scratch).groupby([scratch["target"], scratch["method"]])
    # Settings that tie for the lowest share a rank above 1.
    wins = scratch["setting"][cases.rank() == 1].value_counts()
    if wins.empty:
        yield "No single setting gives the lowest median final error from scratch."
        return
    share = f" for {wins.iloc[0]:,} of {cases.ngroups:,} problems and methods"
    share = share if cases.ngroups > 1 else ""
    yield (
        f"Of {scratch['setting'].nunique():,} settings, {wins.index[0]} gives the lowest median "
        f"final error from scratch{share}. {_UNTESTED}"
    )


def _of_skew(table: pd.DataFrame) -> Iterator[str]:
    skew = table["mean_final_rms"] / table["median_final_rms"]
    skewed = skew[np.isfinite(skew) & (skew > SKEW)]
    if len(skewed):
        worst = table.loc[skewed.idxmax()]
        others = f", and over {SKEW} times for {counted(len(skewed) - 1, 'other kind')} of run"
        yield (
            f"A few poor seeds can dominate a mean: the mean final error is "
            f"{number(skewed.max())} times the median for {kind_name(worst)}"
            f"{others if len(skewed) > 1 else ''}."
        )


def _of_classes(focus: Focus, classes: pd.DataFrame | None) -> Iterator[str]:
    if classes is None:
        return
    own = classes[classes["setting"] == focus.setting]
    counts = [
        f"{counted(pairs['target_class'].nunique(), 'class', 'classes')} under {method}"
        for method, pairs in own.groupby("method")
    ]
    if counts:
        setting = f" with {focus.setting}" if focus.setting else ""
        problems = counted(own["target"].nunique(), "problem")
        yield (
            f"The {problems} fall into {listed(counts)}{setting}. Within a class, one problem's "
            "weights give the others a good start."
        )
