"""TensorBoard curves, in one file that a resumed run cuts back to its checkpoint."""

import io
import time
from collections.abc import Mapping
from pathlib import Path

from tensorboard.backend.event_processing.event_file_loader import LegacyEventFileLoader
from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.record_writer import RecordWriter

from kkota.files import writing

FILE = "events.out.tfevents.0.kkota"


def read_curves(folder: Path) -> dict[str, dict[int, float]]:
    """By tag and step. Empty if the file is lost, and as far as it goes if it is damaged."""
    curves: dict[str, dict[int, float]] = {}
    events = LegacyEventFileLoader(str(folder / FILE)).Load() if (folder / FILE).is_file() else ()
    for event in events:
        for value in event.summary.value:
            curves.setdefault(value.tag, {})[event.step] = value.simple_value
    return curves


class Curves:
    def __init__(self, folder: Path, length: int) -> None:
        """Keep the first `length` bytes: what follows them will be logged again."""
        self.path = folder / FILE
        with writing(self.path), open(self.path, "ab") as file:
            self.length = min(length, file.tell())
            file.truncate(self.length)
        if self.length == 0:
            self._append(Event(wall_time=time.time(), file_version="brain.Event:2"))

    def add(self, step: int, numbers: Mapping[str, float]) -> None:
        values = [Summary.Value(tag=tag, simple_value=value) for tag, value in numbers.items()]
        self._append(Event(wall_time=time.time(), step=step, summary=Summary(value=values)))

    def _append(self, event: Event) -> None:
        record = io.BytesIO()
        RecordWriter(record).write(event.SerializeToString())
        with writing(self.path), open(self.path, "ab") as file:
            self.length += file.write(record.getvalue())
