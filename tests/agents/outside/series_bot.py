"""A program that plays as `tests.series_agents.Counts` does, and checks its lines."""

import json
import sys

deals, seats = {}, {}
for line in map(json.loads, sys.stdin):
    instance, event = line["instance"], line.get("event")
    if event == "start_series":
        assert instance not in deals
        deals[instance] = 0
    else:
        assert seats.setdefault(instance, line["seat"]) == line["seat"]
        assert (event == "end_deal") == (line["scores"] is not None)
        deals[instance] += event == "end_deal"
    if event:
        print(json.dumps({"instance": instance}), flush=True)
    else:
        move = line["legal_moves"][-1 if deals[instance] < 2 else 0]
        print(json.dumps({"move": move}), flush=True)
