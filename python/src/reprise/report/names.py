"""What a report calls a kind of run, and its verdict."""

from typing import Any

Kind = Any  # a row of the summary


def verdict_text(kind: Kind) -> str:
    """The stored verdict. One that is unclear because its halves conflict also says how it ends."""
    if {kind.early_verdict, kind.final_verdict} == {"helps", "harms"}:
        return f"unclear (ends {'better' if kind.final_verdict == 'helps' else 'worse'})"
    return str(kind.verdict)


def case_name(kind: Kind) -> str:
    return f"{kind.target} under {kind.method}" + (f" with {kind.setting}" if kind.setting else "")


def kind_name(kind: Kind) -> str:
    return f"{case_name(kind)} ({kind.start})"
