"""What each analytics vendor's export means. This is data; `columns` applies it."""

from __future__ import annotations

from typing import NamedTuple


class Vendor(NamedTuple):
    """Column names, best first and parted by spaces. They outrank the common ones."""

    marks: tuple[str, ...]
    """The export has one of the names in each of these."""
    player: str
    """The fullest is used, since account ids are blank until a player signs in."""
    time: str
    action: str
    order: str = ""
    entity: str = ""
    """Says what an event is about, where that may be one of `NOT_PLAYERS`."""


NOT_PLAYERS = frozenset({"title", "namespace", "group", "studio", "game_server", "service"})

VENDORS = {
    "Firebase and GA4": Vendor(
        marks=("user_pseudo_id",),
        player="user_id user_pseudo_id",
        time="event_timestamp",
        action="event_name",
        order="batch_event_index",
    ),
    "Mixpanel": Vendor(
        marks=("properties.distinct_id distinct_id", "event event_name"),
        player="properties.distinct_id distinct_id",
        time="properties.time time",
        action="event event_name",
    ),
    "Amplitude": Vendor(
        marks=("event_type", "amplitude_id server_upload_time client_event_time event_properties"),
        player="user_id amplitude_id device_id",
        time="event_time client_event_time",
        action="event_type",
        order="event_id",
    ),
    "PlayFab": Vendor(
        marks=("Entity.Id", "EventName FullName.Name"),
        player="Entity.Id",
        time="Timestamp",
        action="EventName FullName.Name",
        entity="Entity.Type",
    ),
    "GameAnalytics warehouse": Vendor(
        marks=("event_client_ts",),
        player="player_id user_id",
        time="event_client_ts",
        action="event_id_01 progression_status flow_type ad_action",
    ),
    "GameAnalytics raw": Vendor(
        marks=("data.client_ts client_ts", "data.category category"),
        player="data.user_id user_id",
        time="data.client_ts client_ts",
        action="data.event_id event_id data.category category",
    ),
    "Open Game Data": Vendor(
        marks=("session_id", "user_id", "event_name", "event_data event_sequence_index"),
        player="user_id session_id",
        time="timestamp client_time",
        action="event_name",
        order="index event_sequence_index",
    ),
    "Unity Analytics": Vendor(
        marks=("EVENT_TIMESTAMP", "EVENT_NAME", "USER_ID"),
        player="USER_ID",
        time="EVENT_TIMESTAMP",
        action="EVENT_NAME",
    ),
}
