"""How reuse compared with training from scratch, in sentences."""

import math
from collections.abc import Iterator

import pandas as pd

from reprise.kinds import is_training_control
from reprise.report.names import Kind, case_name, kind_name, verdict_text
from reprise.text import counted, listed, number

MOST_CASES = 8  # targets and methods; with more, only the extremes are named
MOST_STARTS = 4  # of one target and method, likewise


def _factor(ratio: float, above: str, below: str) -> str:
    """Such as "3.6 times lower than", or else "about the same as"."""
    size = number(max(ratio, 1 / ratio) if ratio > 0 else math.inf)
    return (
        "about the same as"
        if size == "1.0"
        else f"{size} times {above if ratio > 1 else below} than"
    )


def _evidence(kind: Kind) -> str:
    """A sentence with the comparison's figures, after a space, or nothing."""
    clauses = []
    speedup, bound = kind.early_speedup, kind.early_speedup_bound
    if not math.isnan(speedup) and (bound == 0 or bound * (speedup - 1) > 0):
        pace = "at least " * bool(bound) + _factor(speedup, "faster", "slower")
        clauses.append(f"early on, it learns {pace} scratch")
    if not math.isnan(kind.error_ratio):
        measure = "error" if kind.has_reference else "residual"
        ending = f"its final {measure} is {_factor(kind.error_ratio, 'higher', 'lower')} scratch's"
        if not math.isnan(over_control := getattr(kind, "control_error_ratio", math.nan)):
            ending += f" and {_factor(over_control, 'higher', 'lower')} its control's"
        clauses.append(ending)
    return f" {_capitalised(', and '.join(clauses))}." if clauses else ""


def _capitalised(sentence: str) -> str:
    return sentence[0].upper() + sentence[1:]


def _outcome(verdict: str) -> str:
    return {
        "unclear": "has no clear effect",
        "unclear (ends better)": "starts worse but ends better",
        "unclear (ends worse)": "starts better but ends worse",
        "helps early": "helps only early on",
        "harms early": "harms only early on",
        "not solved": "leaves the problem unsolved",
        "under-resolved": "cannot be judged for lack of points",
        "other branch": "ends at another solution",
        "": "was not compared",
    }.get(verdict, verdict)


def _tally(kinds: pd.DataFrame) -> str:
    words = pd.Series([_outcome(verdict_text(kind)) for kind in kinds.itertuples()])
    if words.nunique() == 1:
        return f"{words[0]} in any" if words[0] == _outcome("unclear") else f"{words[0]} in all"
    counts = [f"{word} in {count:,}" for word, count in words.value_counts().items()]
    return listed(counts, len(counts))


def reuse_findings(kinds: pd.DataFrame) -> Iterator[str]:
    kinds = kinds[~is_training_control(kinds)]  # which show in the verdicts of their transfers
    if kinds.empty:
        yield "No run here reuses weights, so there is nothing to compare with scratch."
        return
    if len(kinds) > 1:
        yield f"Of {len(kinds):,} comparisons with scratch, reuse {_tally(kinds)}."
    is_link = kinds["in_chain"] & kinds["has_source"]
    chains = kinds[is_link].groupby(["setting_index", "method", "block", "reuse"], sort=False)
    if chains.ngroups <= MOST_CASES:
        yield from (_of_chain(links) for _, links in chains)
        kinds = kinds[~is_link]
    cases = kinds.groupby(["setting_index", "target_rank", "method"])
    if cases.ngroups > MOST_CASES or cases.size().max() > MOST_STARTS:
        yield from _of_extremes(kinds)
        return
    for _, own in cases:
        if (own["verdict"] == "not solved").all():
            yield f"For {case_name(own.iloc[0])}, neither scratch nor reuse solves the problem."
            continue
        first, *others = (
            f"{_as_subject(kind)} {_outcome(verdict_text(kind))}.{_evidence(kind)}"
            for kind in own.itertuples()
        )
        rest = "".join(f" {_capitalised(sentence)}" for sentence in others)
        yield f"For {case_name(own.iloc[0])}, {first}{rest}"


def _of_chain(links: pd.DataFrame) -> str:
    first, last = links.iloc[0], links.iloc[-1]
    text = f"The {first.series} from {first.source} to {case_name(last)}"
    if len(links) > 1:
        text += f" has {len(links):,} transfers. The last"
    return f"{text} {_outcome(verdict_text(last))}.{_evidence(last)}"


def _as_subject(kind: Kind) -> str:
    if kind.source == "scratch":
        return "refitting a random start"
    start = kind.start.removesuffix(f", {kind.label}")
    subject = f'the transfer "{kind.label}"' if start != kind.start else "reuse"
    return f"{subject} {start if kind.has_source else f'by {start}'}" + "," * (", " in start)


def _of_extremes(kinds: pd.DataFrame) -> Iterator[str]:
    helps, harms = (kinds[kinds["verdict"] == word] for word in ("helps", "harms"))
    if len(helps):
        best = helps.sort_values("error_ratio").iloc[0]
        yield f"Reuse helps most for {kind_name(best)}.{_evidence(best)}"
    if len(harms):
        worst = harms.sort_values("error_ratio", ascending=False).iloc[0]
        yield f"Reuse harms most for {kind_name(worst)}.{_evidence(worst)}"
    ways = ("reuse by " + kinds["reuse"]).where(
        kinds["source"] != "scratch", "refitting a random start"
    )
    if ways.nunique() > 1:
        for way, own in kinds.groupby(ways, sort=False):
            yield f"Of its {counted(len(own), 'comparison')}, {way} {_tally(own)}."
