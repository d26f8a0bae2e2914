"""The names that logs give their columns, best first, as `text.name_key` spells them."""

from __future__ import annotations

import re
from functools import cache

from playprint.logs.vendors import VENDORS
from playprint.play.text import name_key


@cache
def name_keys(names: str) -> tuple[str, ...]:
    return tuple(map(name_key, names.split()))


PLATFORM_IDS = name_keys(
    "steam_id steam_id64 steam64 user_steam_id player_steam_id player_steam_id64 steam_account_id "
    "xuid user_xuid player_xuid puuid playfab_id epic_account_id epic_id product_user_id psn_id "
    "roblox_user_id roblox_id battlenet_id bnet_id discord_id platform_user_id"
)
ACCOUNT_IDS = (
    *name_keys("player_id user_id player_uuid player_guid user_uuid user_guid uid account_id"),
    *name_keys("player_account_id user_account_id account_uuid player_uid user_uid"),
    *PLATFORM_IDS,
    *name_keys("distinct_id profile_id summoner_id gamer_id"),
    *(
        f"{before}{noun}{after}"
        for before in ("", "hashed", "anon", "game", "app", "external")
        for noun in ("player", "user", "account", "member")
        for after in ("id", "key", "hash", "idhash", "identifier")
    ),
)
NAMES_OR_IDS = name_keys(
    "player user participant account actor spieler joueur jugador jogador giocatore "
    "player_name user_name gamertag nickname display_name screen_name summoner_name"
)

COMMON = {
    "player": (
        *name_keys("player player_id user_id user"),
        *ACCOUNT_IDS[2:],
        *name_keys(
            "participant_id subject_id player_name user_name participant gamertag nickname "
            "display_name screen_name summoner_name account actor_id actor agent_id "
            "spieler_id spieler id_joueur joueur jugador jogador giocatore игрок プレイヤー 玩家"
        ),
    ),
    "action": name_keys(
        "action action_name action_type event_name event event_type event_action activity "
        "activity_name command verb action_id action_code "
        "aktion ereignis événement acción ação azione evento действие アクション 动作"
    ),
    "time": name_keys(
        "timestamp time event_timestamp event_time date_time ts client_timestamp client_time "
        "client_ts event_ts event_date_time action_time occurred_at created_at logged_at "
        "unix_timestamp unix_time epoch game_time elapsed_time elapsed time_elapsed "
        "server_timestamp server_time t seconds millis game_loop tick frame "
        "zeitstempel zeit uhrzeit horodatage heure temps tiempo hora время 時刻 时间"
    ),
    "date": name_keys("date event_date event_dt day datum fecha дата 日付 日期"),
    "order": name_keys(
        "sequence_number sequence_no sequence_num sequence_id sequence_index sequence seq seq_no "
        "seq_num seq_number seq_id event_sequence_index event_sequence event_seq event_index "
        "event_number event_no event_num event_order action_index order index idx step turn"
    ),
    "label": name_keys("label player_label player_type"),
    "session": name_keys(
        "session session_id episode episode_id match_id match game_id run_id round"
    ),
    # One row a player: the cell that holds all the actions.
    "actions": name_keys("actions action_sequence sequence events moves trace"),
}

# Names that often mean something else. They come last, and never without a check or a warning.
DOUBTFUL = {
    "player": name_keys("device_id anonymous_id client_id install_id session_id"),
    "action": name_keys("move type name"),
    "label": name_keys("archetype persona play_style user_type player_class class segment type"),
}

VAGUE_ORDERS = name_keys("sequence order index idx step turn")
"""Sequence numbers only if they behave so: a `turn` may be an angle."""

GROUPINGS = name_keys("group group_id team team_id guild guild_id clan series lobby lobby_id")
"""Worth keeping from JSON, as `--split-by` may want them."""

SUBSECOND = re.compile(
    r"(.*?)(?:(nano(?:s|seconds?|secs?|ofsecond)?|ns|nsecs?)|(micro(?:s|seconds?|secs?)?|us|usecs?)"
    r"|(milli(?:s|seconds?|secs?)?|ms|msecs?))"
)
"""A stem, and then one of the units of 9, 6 and 3 digits."""


def _numbered(nouns: str) -> tuple[str, ...]:
    tails = ("", "id", "num", "number", "no", "index", "uuid", "guid", "key")
    return tuple(noun + tail for noun in name_keys(nouns) for tail in tails)


SESSIONS = [
    _numbered(nouns)
    for nouns in (
        "run playthrough",
        "session game_session play_session sid",
        "match game battle race replay demo",
        "episode attempt",
    )
]
LEVELS = _numbered("level stage map scene mission wave chapter")
ROUNDS = (*_numbered("round period half quarter inning lap trial hand"), "totalroundsplayed")
RESTART_KEYS = (*SESSIONS, LEVELS, ROUNDS)
"""What a clock may start again with, the longest first."""

PARAMETER_KEY = re.compile(
    r"(event)?(params?|parameters?|prop|property|properties|attr|attribute|ep|field)(key|name)"
    r"|(event)?(param|parameter|property|attribute)"
)
PARAMETER_VALUE = re.compile(
    r"(event)?(param.*|prop.*|attr.*|ep.*|field|value)?(string|int|float|double)?value"
)
"""What unnesting an event's parameters leaves."""

EVENT_LISTS = name_keys("events actions log logs sessions history data")
"""JSON members that hold events."""

_DATED = re.compile(r"(?=.*\d{4}|\d+/\d+/\d).{6,30}[ T_]\d\d?:\d\d.{0,60}")
_EPOCH = re.compile(r"1\d{9}(\d{3}){0,3}(\.\d+)?")
_TIMELIKE_NAME = re.compile(r"(?i:time|date|clock|elapsed|stamp|when|(^|[_. ])(at|ts|ms)$)|At$")
_DURATION = re.compile(
    r"(?!.*stamp)(.*(think|reaction|response|decision|wait|delay|latency|duration|spent|taken|delta"
    r"|cooldown|dwell|idle|interval|left|remain|timeout|timezone|limit)|(re)?load|hold|lap|ping|rtt"
    r"|move|travel|gap|pause|best|avg|average|times[a-z]+ed$)"
)
_TIME_UNIT = re.compile(
    r"(in)?(utc|local|iso|unix|[mun]?s|sec|secs|tvsec|epochseconds?|(milli|micro)?(second)?s)"
)


def means(key: str, name: str, role: str) -> bool:
    """Whether a column's key is `name`, allowing a time its unit, as in `time_ms`."""
    if role == "time" and len(name) > 1 and key != name and key.startswith(name):
        return _TIME_UNIT.fullmatch(key[len(name) :]) is not None
    return key == name


def most_match(pattern: re.Pattern[str], values: list[str]) -> bool:
    return 2 * sum(pattern.fullmatch(value) is not None for value in values) > len(values)


def looks_like_time(column: str, values: list[str]) -> bool:
    """Whether a column of unknown name is worth asking the user about."""
    named = values and _TIMELIKE_NAME.search(column) and values[0][0].isdigit()
    named = named and (looks_exact(values) or not _DURATION.match(leaf_key(column)))
    return bool(named) or most_match(_DATED, values)


def looks_exact(values: list[str]) -> bool:
    """Whether these are dates with a clock, or Unix times."""
    return most_match(_DATED, values) or most_match(_EPOCH, values)


def leaf_key(column: str) -> str:
    """The key of a nested field's last name."""
    return name_key(column.rpartition(".")[2])


def roles_of(key: str) -> set[str]:
    """The roles that a column of this name could have."""
    return _ROLES.get(key) or (
        {"time"} if any(means(key, name, "time") for name in COMMON["time"]) else set()
    )


def is_known(column: str) -> bool:
    """Whether any table here could pick this column."""
    key, leaf = name_key(column), leaf_key(column)
    patterns = (SUBSECOND, PARAMETER_KEY)
    helper = key in _HELPERS or key in GROUPINGS or any(each.fullmatch(key) for each in patterns)
    return bool(helper or roles_of(key) or roles_of(leaf))


def _index_roles() -> dict[str, set[str]]:
    pairs = [*COMMON.items(), *DOUBTFUL.items()]
    for vendor in VENDORS:
        pairs += [(role, name_keys(getattr(vendor, role))) for role in ("player", "time", "action")]
    roles: dict[str, set[str]] = {}
    for role, keys in pairs:
        for key in keys:
            roles.setdefault(key, set()).add(role)
    return roles


_ROLES = _index_roles()
_HELPERS = {"key", *(key for keys in RESTART_KEYS for key in keys)} | {
    name_key(re.sub("!?=.*", "", name))
    for each in VENDORS
    for name in re.split("[ +]+", f"{each.where} {each.order} {each.event_id} {each.alias}")
    if name
}
