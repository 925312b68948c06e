"""What one agent gains over another on the same deals, against the same opponents.

Each folder is that of a `kkota benchmark`, or of a `kkota evaluate` that names its agent first.
Most of the cards' luck cancels, so the interval is narrower than those of the two scores suggest.
"""

import argparse
from collections import defaultdict
from pathlib import Path

import numpy as np

from envs.native.arrays import Float64Array
from kkota.arena.duplicate import points_of
from kkota.arena.store import Index, Store
from kkota.reports.statistics import Tally


def points_in(folder: Path) -> dict[tuple[str, str], Float64Array]:
    """The first agent's points in each deal, by opponent and chunk of deals."""
    _, token = Index.read(folder).tokens[0]
    store, points = Store(folder), {}
    for key, controller in store.keys_by_token()[token]:
        if controller == 0:
            opponent, chunk = key.removeprefix(f"{token}-").split("_")
            if not (arrays := store.get(key, "results")):
                raise SystemExit(f"the chunk {key} in {folder} is damaged")
            points[opponent, chunk] = points_of(arrays["results"])[0]
    return points


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs=2)
    first, second = map(points_in, parser.parse_args().folders)
    if not first or first.keys() != second.keys():
        parser.error("the folders must hold the same deals against the same opponents")
    by_chunk, tally = defaultdict(list), Tally()
    for key, points in first.items():
        by_chunk[key[1]].append(points - second[key])
    gains = np.concatenate([np.mean(by_opponent, 0) for by_opponent in by_chunk.values()])
    tally.add(gains)
    found = tally.interval(typical=float(np.abs(gains).mean()))
    print(f"{found.mean:+.3f} ± {found.margin:.3f} points a deal, on {len(gains):,} deals")


if __name__ == "__main__":
    main()
