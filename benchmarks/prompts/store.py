"""Keep each measurement as it is made: the study takes hours, and can be resumed or shared out."""

import json
import time

from benchmarks.processes import ROOT

FOLDER = ROOT / "benchmarks" / "results" / "prompts"


def measured(folder, name, measure):
    """What `measure` returns, with the processor's seconds: wall time on one idle core."""
    path = folder / f"{name}.json"
    if not path.exists():
        began = time.process_time()
        found = measure() | {"seconds": time.process_time() - began}
        folder.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(found), encoding="utf-8")
    return json.loads(path.read_text(encoding="utf-8"))
