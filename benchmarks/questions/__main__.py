"""Print a study's tables for some of its methods, by default Limette alone. The page stays."""

import argparse

from threadpoolctl import threadpool_limits

from benchmarks.questions import rules, what_if

_STUDIES = {"what_if": what_if, "rules": rules}


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.questions", description=__doc__)
    parser.add_argument("study", choices=_STUDIES)
    parser.add_argument("methods", nargs="*", default=["Limette"], metavar="METHOD")
    parser.add_argument("--quick", action="store_true", help="tiny sizes")
    arguments = parser.parse_args()
    study = _STUDIES[arguments.study]
    if unknown := sorted(set(arguments.methods) - set(study.METHODS)):
        parser.error(f"no method is named {unknown[0]}. Choose from {', '.join(study.METHODS)}.")
    with threadpool_limits(1):
        print(study.run(arguments.quick, arguments.methods))


if __name__ == "__main__":
    main()
