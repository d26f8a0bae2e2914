"""The page for a comparison of candidates with humans."""

from __future__ import annotations

import base64
import io
from collections.abc import Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go
from markupsafe import Markup

from playprint.errors import counted
from playprint.judging.judge import SIGNIFICANT
from playprint.report.page import GREY, PALETTE, chart, chart_text, fill
from playprint.results.comparison import (
    Candidate,
    Comparison,
    Moment,
    Replay,
    ScoredRecording,
)

_TOLD = 0.9  # the AUROC at which the page says that the judge can tell
_OPEN_MOMENTS = 2  # of each candidate; the rest are folded away
_HEAT = np.array([(0, 0, 0), (190, 40, 30), (255, 150, 0), (255, 255, 190)])


def render(result: Comparison) -> str:
    """One offline page: ranking, the paper's table, time to tell, errors and moments."""
    ranked = result._ranked()
    colors = {c.name: PALETTE[place % len(PALETTE)] for place, c in enumerate(ranked)}
    judged = [candidate for candidate in ranked if candidate.human_likeness is not None]
    typical = [candidate for candidate in ranked if candidate._typicalities]
    return fill(
        "comparison.html",
        result=result,
        warnings=result.warnings,
        ranked=ranked,
        finding=_finding(result, ranked, judged),
        sentences=[(candidate, _sentence(result, candidate)) for candidate in ranked],
        ranking=_ranking_chart(judged, colors) if judged else None,
        telling=_telling_chart(judged, colors) if judged else None,
        typicality=_typicality_chart(result, typical, colors) if typical else None,
        evidence=[_evidence(result, candidate, colors[candidate.name]) for candidate in ranked],
        open_moments=_OPEN_MOMENTS,
        strip_aspect=4 * min(max(result._aspect, 0.8), 2.5),
    )


def _finding(result: Comparison, ranked: list[Candidate], judged: list[Candidate]) -> str:
    if not judged:
        total = sum(len(candidate._typicalities) for candidate in ranked)
        if not total:
            return "There are too few human recordings to say how human this play looks."
        unusual = sum(map(result._n_unusual, ranked))
        verb = "is" if unusual == 1 else "are"
        return f"{unusual} of {counted(total, 'recording')} {verb} unusual for a human."
    told = [c for c in judged if c.p_value is not None and c.p_value <= SIGNIFICANT]
    best = judged[0]
    if len(judged) == 1:
        return f"{best.name} has a human likeness of {best.human_likeness:.2f}: {best._verdict}."
    tied = judged[1].human_likeness == best.human_likeness
    lead = "No candidate looks clearly the most human" if tied else f"{best.name} looks most human"
    return f"{lead}. The judge tells {len(told)} of {len(judged)} candidates from the humans."


def _sentence(result: Comparison, candidate: Candidate) -> str:
    """A candidate's figures in plain words, to follow its name."""
    count = len(candidate._typicalities)
    unusual = f"Unusual recordings: {result._n_unusual(candidate)} of {count}." if count else ""
    if not candidate._captured_alike:
        unusual += " It was captured differently from the humans, which alone can lower its scores."
    if candidate.human_likeness_interval is None:
        return f"was not judged; the warnings say why. {unusual}"
    low, high = candidate.human_likeness_interval
    if candidate.p_value is None:
        verdict = "There are too few players to test that."
    elif candidate.p_value > SIGNIFICANT:
        verdict = (
            f"The judge cannot tell it from the humans (p\u00a0=\u00a0{candidate.p_value:.2f})."
        )
    else:
        soon = next((tell for tell in candidate.time_to_tell if tell.auroc >= _TOLD), None)
        speed = f", nine times in ten after {soon.seconds:.0f} s of play" if soon else ""
        verdict = (
            f"The judge tells it from the humans{speed} (p\u00a0=\u00a0{candidate.p_value:.2g})."
        )
    score = f"scores {candidate.human_likeness:.2f} (95% interval {low:.2f} to {high:.2f})."
    return f"{score} {verdict} {unusual}"


def _name_axis(figure: go.Figure, candidates: Sequence[Candidate]) -> None:
    figure.update_yaxes(
        tickvals=list(range(len(candidates))),
        ticktext=[chart_text(candidate.name) for candidate in candidates],
        range=[len(candidates) - 0.4, -0.6],
    )


def _ranking_chart(judged: list[Candidate], colors: dict[str, str]) -> Markup:
    figure = go.Figure(layout={"showlegend": False})
    for place, candidate in enumerate(judged):
        color = colors[candidate.name]
        figure.add_scatter(
            x=candidate.human_likeness_interval,
            y=[place, place],
            mode="lines",
            line={"color": color, "width": 5},
            opacity=0.45,
            hoverinfo="skip",
        )
        figure.add_scatter(
            x=[candidate.human_likeness],
            y=[place],
            mode="markers",
            marker={"color": color, "size": 14},
            hovertemplate="%{x:.2f}<extra></extra>",
        )
    _name_axis(figure, judged)
    title = "Human likeness (0: always told apart, 1: indistinguishable)"
    figure.update_xaxes(range=[-0.02, 1.02], title=title, showgrid=True)
    return chart(figure, 100 + 42 * len(judged), "Human likeness with 95% intervals")


def _telling_chart(judged: list[Candidate], colors: dict[str, str]) -> Markup:
    figure = go.Figure(layout={"legend": {"orientation": "h", "y": 1.12}, "showlegend": True})
    first = min(candidate.time_to_tell[0].seconds for candidate in judged)
    last = max(candidate.time_to_tell[-1].seconds for candidate in judged)
    for candidate in judged:
        color = colors[candidate.name]
        figure.add_scatter(
            x=[tell.seconds for tell in candidate.time_to_tell],
            y=[tell.auroc for tell in candidate.time_to_tell],
            name=chart_text(candidate.name),
            mode="lines+markers",
            line={"color": color},
            hovertemplate="%{y:.2f} after %{x:.1f} s",
        )
        figure.add_scatter(
            x=[first / 2],
            y=[candidate.single_frame_auroc],
            mode="markers",
            marker={"color": color, "symbol": "diamond", "size": 10},
            showlegend=False,
            hovertemplate="%{y:.2f} from one frame<extra></extra>",
        )
    ticks = [
        t for t in (1, 2, 5, 10, 20, 60, 120, 300, 1200, 3600) if 0.8 * first <= t <= 1.2 * last
    ]
    figure.update_xaxes(
        type="log",
        title="Seconds of play",
        tickvals=[first / 2, *ticks],
        ticktext=["one frame", *map(str, ticks)],
    )
    figure.update_yaxes(title="AUROC", showgrid=True)
    figure.add_hline(0.5, line={"color": GREY, "dash": "dot", "width": 2}, opacity=1)
    return chart(figure, 360, "The judge's AUROC by seconds of play")


def _typicality_chart(
    result: Comparison, candidates: list[Candidate], colors: dict[str, str]
) -> Markup:
    figure = go.Figure(layout={"showlegend": False})
    for place, candidate in enumerate(candidates):
        scored = [r for r in candidate.recordings if r.typicality is not None]
        figure.add_scatter(
            x=[recording.typicality for recording in scored],
            y=place + (np.linspace(-0.3, 0.3, len(scored) + 2)[1:-1]),
            text=[chart_text(recording.path[-60:], 60) for recording in scored],
            mode="markers",
            marker={"color": colors[candidate.name], "size": 8, "opacity": 0.7},
            hovertemplate="%{x:.2f} %{text}<extra></extra>",
        )
    _name_axis(figure, candidates)
    figure.add_vrect(0, result._unusual, fillcolor=GREY, opacity=0.25, line_width=0, layer="below")
    figure.update_xaxes(range=[0, 1.02], title="Typicality (shaded: unusual)")
    return chart(figure, 100 + 46 * len(candidates), "The typicality of each recording")


def _evidence(result: Comparison, candidate: Candidate, color: str) -> dict[str, Any]:
    """A candidate's least human moments as clips, and the first one's recording as a chart."""
    shown = [(r, m, m._replay) for r in candidate.recordings for m in r.moments if m._replay]
    shown.sort(key=lambda entry: -entry[1]._surprise)
    recording = shown[0][0] if shown else candidate.recordings[0]
    return {
        "candidate": candidate,
        "recording": recording,
        "errors": _error_chart(recording, result._usual_error, color),
        "moments": [(r, moment, _loop(moment, replay)) for r, moment, replay in shown],
    }


def _error_chart(recording: ScoredRecording, usual: float, color: str) -> Markup:
    times = np.linspace(0, recording._seconds, len(recording._errors), endpoint=False)
    figure = go.Figure(layout={"showlegend": False})
    figure.add_scatter(
        x=times.round(2).tolist(),
        y=np.round(recording._errors, 3).tolist(),
        mode="lines",
        line={"color": color, "width": 1.3},
        hovertemplate="%{y:.2f} at %{x:.1f} s<extra></extra>",
    )
    for moment in recording.moments:
        figure.add_vrect(moment.start, moment.end, fillcolor=GREY, opacity=0.4, line_width=0)
    figure.add_hline(usual, line={"color": "#222222", "dash": "dot", "width": 1}, opacity=1)
    figure.update_xaxes(title="Seconds")
    figure.update_yaxes(title="Error", rangemode="tozero")
    return chart(figure, 210, "Prediction error over time")


def _loop(moment: Moment, replay: Replay) -> str:
    """A looping image of four panels: input, the network's view, prediction and heat map."""
    from PIL import Image

    miss = np.abs(replay.actual.astype(int) - replay.predicted) / 255
    stops = np.linspace(0, 1, len(_HEAT))
    heat = np.stack([np.interp(miss, stops, channel) for channel in _HEAT.T], -1)
    dimmed = 0.35 * replay.frames.mean(-1, keepdims=True)
    panels = [replay.frames, replay.actual[..., None], replay.predicted[..., None]]
    framed = [
        np.pad(
            np.broadcast_to(panel, replay.frames.shape),
            ((0, 0), (0, 0), (1, 1), (0, 0)),
            constant_values=255,
        )
        for panel in (*panels, np.maximum(heat, dimmed))
    ]
    first, *rest = map(Image.fromarray, np.concatenate(framed, 2).astype(np.uint8))
    duration = min(max(round(1000 * (moment.end - moment.start) / len(replay.frames)), 50), 2000)
    data = io.BytesIO()
    first.save(data, "GIF", save_all=True, append_images=rest, duration=duration, loop=0)
    return "data:image/gif;base64," + base64.b64encode(data.getvalue()).decode()
