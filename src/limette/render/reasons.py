"""The features that speak for a prediction, each as a sentence that can stand alone."""

from limette.errors import LimetteError
from limette.explanation.result import Explanation
from limette.render.verdict import singles, sole_rival, verdict_of
from limette.render.wording import mention, quoted, vocabulary

# A sentence has more room for a name than a headline has.
LONGEST_NAME = 1000


def reasons(explanation: Explanation) -> list[str]:
    """All of them, strongest first. `Explanation.reasons` says which they are."""
    if vocabulary(explanation).slopes:
        raise LimetteError(
            "Slopes say what changing a value would do, and not whether the value speaks for the "
            'outcome, so they give no reasons. Explain with neighborhood="values" or "bins".'
        )
    target = quoted(explanation, explanation.target)
    if explanation.unit == "value":
        what = "the prediction" + f" for {target}" * (explanation.target != "output")
        sign, claims = 0, {True: f"raises {what}", False: f"lowers {what}"}
    else:
        rival = sole_rival(explanation)
        against = f"against {target}"
        if rival is not None:
            against = f"for {quoted(explanation, rival)}, and {against}"
        sign = verdict_of(explanation).sign
        claims = {True: f"speaks for {target}", False: f"speaks {against}"}
    return [
        f"{mention(explanation, item, LONGEST_NAME)} {claims[item.weight > 0]}."
        for item in singles(explanation, sign)
    ]
