"""The one table of players, sessions, start times, actions and fields, and the ways to cut it."""
