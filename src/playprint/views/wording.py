"""The words and table cells that the terminal and the pages share. Templates call it `words`."""

from __future__ import annotations

from collections.abc import Sequence
from decimal import Decimal
from typing import TYPE_CHECKING

from playprint.errors import counted, figure, listing

if TYPE_CHECKING:
    from playprint.jobs.candidate_result import JudgedCandidate
    from playprint.jobs.classify.result import Predictions
    from playprint.jobs.compare.result import ActionRate
    from playprint.jobs.evaluate.result import Evaluation
    from playprint.jobs.identify.result import Match
    from playprint.jobs.likeness.result import Candidate
    from playprint.jobs.screen.result import Group, Screened, Screening
    from playprint.jobs.segment.result import Share
    from playprint.jobs.similar.result import Pair, Pairs
    from playprint.jobs.verify.result import Verified


GROUP_NOTE = (
    "A group may be bots or an honest style, so its members are not flagged. Review a few, and "
    "give the verdicts to `actions learn --verdicts`."
)

_SHOWN_CLASSES = 4


def after_evaluating(result: Evaluation) -> str:
    step = f"To label new players, train with --method {result.best} and the same options."
    if result.methods[result.best].accuracy_interval[0] <= max(result.baselines.values()):
        step = "Label more players, or log more of their play, before training a model."
    if result.spare_fields:
        step += f" auto may do better with --field, which can read {listing(result.spare_fields)}."
    return step


def after_predicting(result: Predictions) -> str:
    if result.target is None:
        return "To look for one class, rank the players by it with --target LABEL."
    steps = ["Review from the top: a probability or a flag is a reason to look, never proof."]
    if result.base_rate is None:
        steps.append(f"If {result.target} is rarer here than in training, pass --base-rate.")
    if result.false_alarms is None and result.thresholds:
        steps.append("To flag players, choose a threshold with --false-alarms.")
    return " ".join(steps)


def performance(result: Predictions) -> list[str]:
    """How far to trust the model, in a sentence for each kind of evidence."""
    lines = []
    for rates, who in ((result.held_out, "held-out training"), (result.on_labels, "labelled")):
        if rates is not None:
            where = "" if rates is result.held_out else " in this log"
            line = (
                f"Of {counted(rates.n_players, f'{who} player')}{where}, it labelled "
                f"{rates.accuracy:.1%} correctly (balanced accuracy "
                f"{rates.balanced_accuracy:.1%})."
            )
            shares = ((rates.caught, result.target), (rates.accused, "the others"))
            parts = [f"{share:.1%} of {name}" for share, name in shares if share is not None]
            lines.append(line + (f" It flagged {' and '.join(parts)}." if parts else ""))
    return lines


def shown_classes(result: Predictions) -> list[str]:
    """The classes whose probabilities get a column: the target, and all if they are few."""
    names = list(result.predictions[0].probabilities)
    if len(names) > _SHOWN_CLASSES:
        return [] if result.target is None else [result.target]
    return sorted(names, key=lambda name: name != result.target)


def as_close(result: Pairs, pair: Pair) -> str:
    """`share_as_close`, no finer than its sample allows."""
    if pair.share_as_close is None:
        return "n/a"
    least = max(0.01, 1 / (len(result.nearest) - 1))
    return f"{'under ' * (pair.share_as_close < least)}{max(pair.share_as_close, least):.0%}"


def marks(player: Screened) -> list[str]:
    """What a list should say beside its id."""
    found = ["new" * bool(player.new), "like the banned" * bool(player.like_banned), player.group]
    return [*filter(None, found), *[f"already {player.verdict}"] * bool(player.verdict)]


def group_heading(group: Group) -> str:
    size = f"{counted(group.n_players, 'player')}, {group.share:.1%} of the log"
    return f"{group.name.capitalize()}{', cleared' * group.cleared}: {size}"


def not_judged(result: Screening) -> str:
    return "; ".join(f"{cause}, {count:,}" for cause, count in result.left_out.items())


def chance(match: Match) -> str:
    """Never rounded to certainty."""
    if (probability := match.probability) is None:
        return "n/a"
    return ">99%" if probability > 0.99 else "<1%" if probability < 0.01 else f"{probability:.0%}"


def share_cells(share: Share) -> list[str]:
    low, high = (100 * end for end in share.change_interval)
    change = f"{100 * share.shift:+.1f} ({low:+.1f} to {high:+.1f})"
    shares = f"{share.share:.1%}", f"{share.learned_share:.1%}"
    return [share.name, f"{share.n_players:,}", *shares, change, share.change]


def typicality(account: Verified) -> str:
    """No population vouches for a chance below one in a million."""
    if account.typicality is None:
        return "n/a"
    if account.typicality < 1e-6:
        return "under 0.000001"
    return f"{Decimal(f'{account.typicality:.2g}'):f}"


def takeover(account: Verified) -> str:
    """`changed hands at session 7`, or nothing unless flagged."""
    if not account.flagged:
        return ""
    return f"{account.kind} {'since' if account.kind == 'shared' else 'at'} session {account.since}"


def p_text(p_value: float) -> str:
    """No test vouches for a chance below one in a million."""
    return "p < 0.000001" if p_value < 1e-6 else f"p = {p_value:.6f}".rstrip("0")


def rate_cells(rate: ActionRate) -> list[str]:
    from playprint.judging.tells import Feature

    cells, percent = [rate.action, rate.change], Feature("", "", share=True).figure
    for value, (low, high) in (
        (rate.rate, rate.rate_interval),
        (rate.population_rate, rate.population_rate_interval),
    ):
        cells += [percent(value, 3), f"{percent(low, 3)} to {percent(high, 3)}"]
    return cells


def no_tells(candidate: JudgedCandidate) -> str:
    """What it means that there are none."""
    if candidate.distance is None:
        return "There is too little evidence to look for tells."
    if candidate.told_apart:
        return "No single habit gives it away: the judge goes by several together."
    return "No habit differs by more than luck would give."


def changes(
    candidates: Sequence[JudgedCandidate], baseline: str | None
) -> list[tuple[JudgedCandidate, str]]:
    """Each candidate but the baseline, with a sentence on how it differs from it."""
    return [
        (candidate, _change(candidate, earlier))
        for earlier in candidates
        for candidate in candidates
        if earlier.name == baseline != candidate.name
    ]


def _change(own: JudgedCandidate, baseline: JudgedCandidate) -> str:
    from playprint.judging.distance import MOST_RUNS

    if own.change is None:
        return f"{own.name} cannot be compared with {baseline.name}: a distance is null."
    distances = f"(distance {figure(own.distance)} against {figure(baseline.distance)})"
    if own.change != "same":
        way = "closer to" if own.change == "closer" else "further from"
        return f"{own.name} is {way} {own.WHO} than {baseline.name} {distances}."
    runs = f"About {own.runs_to_settle or 0:,} runs of each would settle it."
    if own.runs_to_settle is None:
        runs = f"A gap this small would take over {MOST_RUNS:,} runs of each, or more humans."
    return f"{own.name} is not measurably different from {baseline.name} {distances}. {runs}"


def left_out(cut: float, masked: float, how: str, whole: float = 0.0) -> str:
    """Seconds that were cut, out of any `whole`, and a masked share of the picture, in words."""
    of = f" of {whole:,.0f} s" * bool(whole)
    parts = [
        f"{cut:,.1f} s{of} as menus, loading screens or freezes" * bool(cut),
        f"{how} {masked:.0%} of the picture as a HUD, a weapon or a facecam" * (masked >= 0.005),
    ]
    return ", and ".join(filter(None, parts))


def not_play(candidate: Candidate) -> str:
    """What was left out of a candidate's recordings; empty if nothing was."""
    cut = sum(recording.cut_seconds for recording in candidate.recordings)
    whole = sum(recording.seconds for recording in candidate.recordings)
    return left_out(cut, max(r.masked_share for r in candidate.recordings), "up to", whole)
