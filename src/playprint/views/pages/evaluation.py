"""The report of `actions evaluate`."""

from __future__ import annotations

import numpy as np
import plotly.graph_objects as go
from markupsafe import Markup

from playprint.jobs.evaluate.result import Confusion, Evaluation
from playprint.views.pages import players
from playprint.views.pages.page import GREY, INK, chart, chart_text, fill

_MATRIX_CLASSES = 60
_SLATE = "#77839a"  # the palette stands for actions


def render(result: Evaluation) -> str:
    portrait, best = result.portrait(), result.methods[result.best]
    return fill(
        "evaluation.html",
        result,
        best=best,
        comparison=_comparison(result),
        confusion=_confusion(best.confusion),
        matrix_classes=_MATRIX_CLASSES,
        **players.pictures(portrait),
    )


def _comparison(result: Evaluation) -> Markup:
    ranked = sorted(result.methods.items(), key=lambda item: -item[1].accuracy)
    values = [each.accuracy for _, each in ranked]
    figure = go.Figure()
    figure.add_bar(
        y=[name for name, _ in ranked],
        x=values,
        marker_color=_SLATE,
        error_x={
            "array": [each.accuracy_interval[1] - each.accuracy for _, each in ranked],
            "arrayminus": [each.accuracy - each.accuracy_interval[0] for _, each in ranked],
            "color": INK,
        },
    )
    names = [f"{name} baseline" for name in result.baselines]
    figure.add_bar(y=names, x=list(result.baselines.values()), marker_color=GREY)
    figure.update_traces(orientation="h", hovertemplate="%{y}: %{x:.1%}<extra></extra>")
    figure.update_layout(showlegend=False, barmode="overlay")
    figure.update_xaxes(range=[0, 1.01], tickformat=".0%", title="Accuracy", showgrid=True)
    figure.update_yaxes(autorange="reversed")
    return chart(figure, 100 + 30 * (len(ranked) + 2), "Each method's accuracy, with its interval")


def _confusion(confusion: Confusion) -> Markup:
    counts = np.array(confusion.counts)
    shares = counts / counts.sum(axis=1, keepdims=True)
    kept = np.sort(np.argsort(-counts.sum(axis=1), kind="stable")[:_MATRIX_CLASSES])
    counts, shares = counts[np.ix_(kept, kept)], shares[np.ix_(kept, kept)]
    labels = [confusion.labels[c] for c in kept]
    names = [chart_text(label) for label in labels]
    few = len(labels) <= 24
    figure = go.Figure(
        go.Heatmap(
            z=shares.round(3).tolist(),
            zmin=0,
            zmax=1,
            # It darkens quickly from zero, so that a single mistake shows.
            colorscale=[[0, "#f7f8fa"], [0.02, "#dde1e6"], [0.3, _SLATE], [1, INK]],
            colorbar={"tickformat": ".0%", "thickness": 12},
            text=[[f"{n:,}" if n else "" for n in row] for row in counts.tolist()],
            texttemplate="%{text}" if few else None,
            hoverinfo="text",
            hovertext=[
                [f"{true} labelled as {given}: {n:,}" for given, n in zip(names, row, strict=True)]
                for true, row in zip(names, counts.tolist(), strict=True)
            ],
            xgap=1,
            ygap=1,
        )
    )
    # Axes hold numbers, since Plotly would read labels such as 007 or 2026-01 as values.
    ticks = {
        "tickvals": list(range(len(labels))),
        "ticktext": [chart_text(label, 22) for label in labels],
        "tickfont": {"size": 13 if few else 10},
        "ticks": "",
        "showline": False,
        "constrain": "domain",
    }
    figure.update_xaxes(title="Predicted", **ticks)
    figure.update_yaxes(title="True", autorange="reversed", **ticks)
    return chart(figure, min(860, 220 + 24 * len(labels)), "The confusion matrix")
