"""The one transactional store. Only the parent process writes to it, and it holds no pickles."""

import hashlib
import io
import json
import sqlite3
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from riskcurve.families.model import Outcome, State
from riskcurve.measures import FIT, STATE

_SCHEMA = """
CREATE TABLE IF NOT EXISTS records (
    key TEXT, measure TEXT, content BLOB NOT NULL, PRIMARY KEY (key, measure)
) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS states (
    key TEXT, measure TEXT, npz BLOB NOT NULL, PRIMARY KEY (key, measure)
);
CREATE TABLE IF NOT EXISTS failures (key TEXT PRIMARY KEY, message TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS layouts (study TEXT UNIQUE, content TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS audits (curves TEXT PRIMARY KEY, content TEXT NOT NULL);
"""


class Store:
    """Records by key and measure, and the layout of every study that has run here."""

    def __init__(self, path: Path | None = None, *, read_only: bool = False) -> None:
        address = ":memory:" if path is None else path.absolute().as_uri()
        self._connection = sqlite3.connect(address + "?mode=ro" * read_only, uri=True)
        if not read_only:
            self._connection.executescript(_SCHEMA)

    def close(self) -> None:
        self._connection.close()

    def snapshot(self) -> bytes:
        return self._connection.serialize()

    def restore(self, snapshot: bytes) -> None:
        """Become a copy, in memory, of the store that the snapshot was taken of."""
        self._connection.deserialize(snapshot)

    def stored(self) -> set[tuple[str, str]]:
        query = "SELECT key, measure FROM records UNION ALL SELECT key, measure FROM states"
        return set(self._connection.execute(query))

    def add(self, outcomes: Mapping[str, Outcome | str]) -> None:
        """A failure is kept only to be shown: its point still counts as missing."""
        with self._connection as connection:
            for key, outcome in outcomes.items():
                if isinstance(outcome, str):
                    connection.execute("REPLACE INTO failures VALUES (?, ?)", (key, outcome))
                    continue
                connection.execute("DELETE FROM failures WHERE key = ?", (key,))
                for measure, values in outcome.items():
                    if measure.startswith(STATE):
                        np.savez(npz := io.BytesIO(), **values)
                        table, content = "states", npz.getvalue()
                    else:
                        table, content = "records", json.dumps(values).encode()
                    row = key, measure, content
                    connection.execute(f"INSERT OR IGNORE INTO {table} VALUES (?, ?, ?)", row)

    def states(self, key: str | None) -> dict[str, State]:
        """What a point hands on, by the name of the record that made it."""
        rows = self._connection.execute("SELECT measure, npz FROM states WHERE key = ?", (key,))
        return {
            measure.removeprefix(STATE): dict(np.load(io.BytesIO(npz), allow_pickle=False))
            for measure, npz in rows
        }

    def records(self) -> dict[tuple[str, str], dict[str, Any]]:
        rows = self._connection.execute("SELECT key, measure, content FROM records")
        return {(key, measure): json.loads(content) for key, measure, content in rows}

    def fit(self, key: str) -> dict[str, Any] | None:
        query = "SELECT content FROM records WHERE key = ? AND measure = ?"
        row = self._connection.execute(query, (key, FIT)).fetchone()
        return json.loads(row[0]) if row else None

    def failures(self) -> dict[str, str]:
        return dict(self._connection.execute("SELECT key, message FROM failures"))

    def add_layout(self, layout: Mapping[str, Any]) -> None:
        with self._connection as connection:
            study, content = json.dumps(layout["study"]), json.dumps(layout)
            connection.execute("REPLACE INTO layouts VALUES (?, ?)", (study, content))

    def latest_layout(self) -> dict[str, Any] | None:
        query = "SELECT content FROM layouts ORDER BY rowid DESC LIMIT 1"
        row = self._connection.execute(query).fetchone()
        return json.loads(row[0]) if row else None

    def add_audits(self, layout: Mapping[str, Any], audits: list[dict[str, Any]]) -> None:
        """One for each of the layout's curves. They stand for as long as its points do."""
        with self._connection as connection:
            row = _digest(layout["curves"]), json.dumps(audits)
            connection.execute("REPLACE INTO audits VALUES (?, ?)", row)

    def audits(self, layout: Mapping[str, Any]) -> list[dict[str, Any]]:
        query = "SELECT content FROM audits WHERE curves = ?"
        row = self._connection.execute(query, (_digest(layout["curves"]),)).fetchone()
        return json.loads(row[0]) if row else []


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()
