"""The page for a comparison of candidates with humans."""

from __future__ import annotations

from typing import Any

import numpy as np
import plotly.graph_objects as go
from markupsafe import Markup

from playprint.jobs.likeness.result import Candidate, Comparison, ScoredRecording
from playprint.views import wording
from playprint.views.pages import guidance
from playprint.views.pages.footage import footage, network_panels, still
from playprint.views.pages.page import GREY, chart, chart_text, fill
from playprint.views.pages.short_paths import with_short_paths

_TOLD = 0.9  # the AUROC at which the page says that the judge can tell
_OPEN_TELLS = 3  # of each candidate; the rest are folded away


def render(result: Comparison) -> str:
    """One offline page: ranking and tells first, then the judge, typicality and the networks."""
    result = with_short_paths(result)
    ranked = result.ranked()
    colors, clips = guidance.colors_of(ranked), footage(result)
    judged = [candidate for candidate in ranked if candidate.human_likeness is not None]
    typical = [candidate for candidate in ranked if candidate.typicalities]
    return fill(
        "comparison.html",
        result,
        ranked=ranked,
        sentences=[(candidate, _sentence(result, candidate)) for candidate in ranked],
        changes=wording.changes(ranked, result.baseline),
        clips=clips,
        not_play=list(filter(wording.not_play, ranked)),
        still=still,
        colors=colors,
        tell_chart=lambda tell, name: guidance.tell_chart(tell, name, colors[name]),
        open_tells=_OPEN_TELLS,
        likeness=guidance.likeness_chart(ranked, colors),
        distance=guidance.distance_chart(ranked, colors),
        telling=_telling_chart(judged, colors) if judged else None,
        typicality=_typicality_chart(result, typical, colors) if typical else None,
        by_name={candidate.name: _by_name(result, candidate) for candidate in ranked},
        networks=[
            _network(result, each, colors[each.name])
            for each in ranked
            if each.regularity is not None
        ],
        strip_aspect=4 * min(max(result.aspect, 0.8), 2.5),
    )


def _sentence(result: Comparison, candidate: Candidate) -> str:
    """A candidate's figures in plain words, to follow its name."""
    count = len(candidate.typicalities)
    unusual = f"Unusual recordings: {result.n_unusual(candidate)} of {count}." if count else ""
    if candidate.human_likeness is None:
        return f"was not judged; the warnings say why. {unusual}"
    if candidate.p_value is None:
        verdict = "There are too few players to test that."
    elif not candidate.told_apart:
        verdict = (
            f"The judge cannot tell it from the humans (p\u00a0=\u00a0{candidate.p_value:.2f})."
        )
    else:
        soon = next((tell for tell in candidate.time_to_tell if tell.auroc >= _TOLD), None)
        speed = f", nine times in ten after {soon.seconds:.0f} s of play" if soon else ""
        verdict = (
            f"The judge tells it from the humans{speed} (p\u00a0=\u00a0{candidate.p_value:.2g})."
        )
    away = "" if candidate.distance is None else f" and a distance of {candidate.distance:.2f}"
    score = f"has a likeness of {candidate.human_likeness:.2f}{away}."
    return f"{score} {verdict} {unusual}"


def _by_name(result: Comparison, candidate: Candidate) -> list[dict[str, Any]]:
    """Figures for each name that several recordings share, the least typical first."""
    groups: dict[str, list[ScoredRecording]] = {}
    for recording in candidate.recordings:
        if recording.name and recording.typicality is not None:
            groups.setdefault(recording.name, []).append(recording)
    rows: list[dict[str, Any]] = []
    for name, group in groups.items():
        ranks = np.array([recording.typicality for recording in group])
        values = np.mean([recording.tell_values for recording in group], 0)
        rows.append(
            {
                "name": name,
                "count": len(group),
                "unusual": int((ranks <= result.unusual).sum()),
                "typicality": round(float(np.median(ranks)), 9),
                "excess": float(np.median([recording.excess for recording in group])),
                "tells": list(zip(candidate.tells, values.tolist(), strict=True)),
            }
        )
    rows.sort(key=lambda row: (row["typicality"], -row["excess"]))
    return rows if 1 < len(groups) < sum(map(len, groups.values())) else []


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
    guidance.name_axis(figure, [candidate.name for candidate in candidates])
    figure.add_vrect(0, result.unusual, fillcolor=GREY, opacity=0.25, line_width=0, layer="below")
    figure.update_xaxes(range=[0, 1.02], title="Typicality (shaded: unusual)")
    return chart(figure, 100 + 46 * len(candidates), "The typicality of each recording")


def _network(result: Comparison, candidate: Candidate, color: str) -> dict[str, Any]:
    """A candidate's moments as the network saw them, and the first one's errors as a chart."""
    shown = [(r, m, m.replay) for r in candidate.recordings for m in r.moments if m.replay]
    shown.sort(key=lambda entry: -entry[1].surprise)
    recording = shown[0][0] if shown else candidate.recordings[0]
    return {
        "candidate": candidate,
        "recording": recording,
        "errors": _error_chart(recording, result.usual_error, color),
        "moments": [(r, moment, network_panels(moment, replay)) for r, moment, replay in shown],
    }


def _error_chart(recording: ScoredRecording, usual: float | None, color: str) -> Markup:
    times = np.linspace(0, recording.seconds, len(recording.errors), endpoint=False)
    figure = go.Figure(layout={"showlegend": False})
    figure.add_scatter(
        x=times.round(2).tolist(),
        y=np.round(recording.errors, 3).tolist(),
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
