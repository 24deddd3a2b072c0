from benchmarks.calibration import run

print(run())
