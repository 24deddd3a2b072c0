"""What the views say of how far to trust an explanation."""

import math

from limette.explanation.result import Attribution, Explanation
from limette.render.formats import counted
from limette.render.wording import is_shapley, listed, vocabulary

# Those that `tolerance="ranking"` settles.
_LEADERS = 3
# Half-widths of fidelity's interval, in points: worth a mention, and too wide for a grade.
_UNSURE, _UNGRADED = 5, 20
_EXACT_NOTE = "Worked out from the model's own trees or coefficients, with no sampling error."


def trust(explanation: Explanation) -> dict[str, tuple[str, str]]:
    """Each measure of trust by its name: a figure, and what it means."""
    if explanation.exact:
        return {"Fidelity": _fidelity(explanation), "Weights": ("exact", _EXACT_NOTE)}
    return {"Fidelity": _fidelity(explanation), "Model calls": _sampling(explanation)}


def _fidelity(explanation: Explanation) -> tuple[str, str]:
    fidelity = explanation.fidelity
    if fidelity is None or math.isnan(fidelity):
        return "n/a", "The model's output never changed, so there was nothing to fit."
    # Rounded down, so that only a perfect fit reads as one.
    percent = math.floor(min(max(fidelity, 0), 1) * 100 + 1e-6)
    if fidelity <= 0:
        # Shapley values are what they are, however poorly their sum predicts.
        warning = (
            "The weights share out effects that are mostly joint."
            if is_shapley(explanation)
            else "Do not rely on these weights."
        )
        return f"{fidelity:z.2f}", (
            f"No fit: the surrogate follows the model no better than a constant would. {warning}"
        )
    grade = "close" if percent >= 90 else "fair" if percent >= 70 else "loose"
    verdict = f"A {grade if percent >= 50 else 'poor'} fit"
    reach = round(196 * (explanation.fidelity_stderr or 0))
    doubt = f", give or take {min(reach, 100)} points" if reach >= _UNSURE else ""
    return f"{percent / 100:.2f}", (
        f"{'An uncertain fit' if reach >= _UNGRADED else verdict}: the surrogate accounts for "
        f"{percent}% of how the model's output varies near this input{doubt}."
    )


def _sampling(explanation: Explanation) -> tuple[str, str]:
    calls = f"{explanation.model_calls:,}"
    items = explanation.attributions
    widest = max(((item.high - item.low) / 2 for item in items), default=0.0)
    largest = max((abs(item.weight) for item in items), default=0.0)
    if not (explanation.converged or widest):  # As for weights from the user's own regressor.
        return calls, "Not settled: the weights have no intervals."
    tolerance = explanation.options.get("tolerance")
    if tolerance == "ranking" and widest:
        return calls, _ranking(explanation, widest / largest if largest else math.inf)
    if not explanation.converged:
        if isinstance(tolerance, float) and widest <= tolerance * largest:
            return calls, "Not settled: the intervals look narrow, but see the warnings."
        return calls, "Not settled: more calls would narrow the intervals."
    if widest == 0:
        return calls, "Settled: the weights show no sampling error."
    if widest < largest < math.inf:
        settled = f"Settled: every weight shown is known to {within(widest / largest)}."
    else:
        settled = "Settled: the intervals are as narrow as was asked."
    return calls, settled + _unseen(explanation.effective_samples)


def _ranking(explanation: Explanation, relative_width: float) -> str:
    """What a quick look has settled, and what it has not."""
    noun = vocabulary(explanation).feature
    singles = [item for item in explanation.attributions if len(item.features) == 1]
    leaders, others = singles[:_LEADERS], singles[_LEADERS:]
    which = (
        f"which {counted(len(leaders), noun)} lead" if len(leaders) > 1 else f"which {noun} leads"
    )
    if not explanation.converged:
        return f"Not settled: more calls could change {which}."
    sentences = [f"Settled as a ranking: more calls would hardly change {which}, or which way."]
    if unsure := [item for item in leaders if item.low < 0 < item.high]:
        names = "".join(phrase.text for phrase in listed(explanation, unsure))
        sentences.append(f"Of those, {names} may have no effect.")
    elif others and _may_swap(leaders[-1], others[0]):
        names = "".join(phrase.text for phrase in listed(explanation, [leaders[-1], others[0]]))
        sentences.append(f"It is close between {names}.")
    sizes = f"known to {within(relative_width)}" if relative_width < 1 else "hardly known"
    sentences.append(f"Sizes are {sizes}, so where intervals overlap, the order is not settled.")
    return " ".join(sentences)


def _may_swap(ahead: Attribution, behind: Attribution) -> bool:
    reach = math.hypot(ahead.high - ahead.low, behind.high - behind.low) / 2
    return abs(ahead.weight) - abs(behind.weight) < reach


def within(share: float) -> str:
    """A share of the largest weight, rounded up."""
    return f"within {math.ceil(share * 100 - 1e-9) or 1}% of the largest"


def _unseen(samples: int | None) -> str:
    """By the rule of three: what n draws all missed has a chance under 3 / n, at 95%."""
    if samples is None:
        return ""
    rarity = int(float(f"{max(samples / 3, 2):.2g}"))
    return f" An effect in fewer than 1 of {rarity:,} variants may have been missed."
