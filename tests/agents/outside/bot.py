"""A program for `exec:`. It makes the first legal move, and its argument names a fault."""

import json
import os
import subprocess
import sys
import time

fault = sys.argv[1]
sleeper = [sys.executable, "-c", "import time; time.sleep(600)", *sys.argv[2:]]
subprocess.Popen(sleeper, start_new_session=fault in ("hangs", "vanishes"))
for number, line in enumerate(sys.stdin):
    answer = json.dumps({"move": json.loads(line)["legal_moves"][0]})
    if fault == "lists" and (move := json.loads(answer)["move"]) != "pass":
        answer = json.dumps({"move": list(move)})
    if number == 5:
        if fault == "vanishes":  # its child holds its output
            sys.exit(4)
        if fault == "crashes":
            sys.exit("my own error")
        while fault == "hangs":
            time.sleep(1)
        while fault == "floods":
            os.write(1, b"x" * 4096)
        if fault == "logs":
            sys.stderr.write("x" * 1_000_000)
        faulty = {
            "babbles": "hello",
            "cheats": '{"move": "bid3"}',
            "repeats": f"{answer}\n{answer}",
        }
        answer = faulty.get(fault, answer)
    print(answer, flush=True)
