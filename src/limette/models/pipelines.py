"""A Transformers pipeline's scores, in batches or by its own steps, and whether the two agree."""

from collections import defaultdict, deque
from collections.abc import Callable
from dataclasses import replace
from typing import Any, final

import numpy as np
from numpy.typing import NDArray

from limette.errors import LimetteError
from limette.models.adapted import activate
from limette.models.heads import head_predictor
from limette.models.inference import evaluating
from limette.models.predictor import Activation, Predictor, TaskType
from limette.models.tokenizing import borrowed

# One input alone takes the same arithmetic both ways, until the pipeline's softmax in float32.
_ROUNDING = 1e-4
_STEPS = frozenset({"preprocess", "forward", "_forward", "postprocess"})


def wants_logits(task: TaskType | None, activation: Activation | None) -> bool:
    """Whether these options of the user's take the place of a pipeline's own activation."""
    return task == "regression" or activation is not None


@final
class PipelineScores:
    """The scores of a text or image classification pipeline, with a column for each label.

    Args:
        pipeline: The user's.
        logits: A faster way from a batch to the network's logits.
        raw: Whether to leave the activation out.
    """

    def __init__(self, pipeline: Any, logits: Callable[[Any], Any], *, raw: bool) -> None:
        self._pipeline, self._logits, self._raw = pipeline, logits, raw
        head = head_predictor(pipeline.model.config, logits)
        chosen = pipeline._postprocess_params.get("function_to_apply")
        if chosen is not None and chosen.value == "none":
            head = replace(head, unit="score", activation=None)
        elif chosen is not None:
            head = replace(head, unit="probability", activation=chosen.value)
        self._head = head

    def predictor(self, call: Callable[[Any], Any]) -> Predictor:
        """A function that gives these scores, with their labels and unit."""
        return replace(
            self._head, call=call, activation=self._head.activation if self._raw else None
        )

    def batched(self, inputs: Any) -> NDArray[np.float64]:
        """(n, k), by the faster way."""
        logits: NDArray[np.float64] = self._logits(inputs).double().numpy()
        activation = self._head.activation
        return logits if self._raw or activation is None else activate(logits, activation)

    def own(self, item: Any, **options: Any) -> NDArray[np.float64]:
        """(k,), by the steps of `pipeline(item, **options)`.

        That call itself would log advice about its count of calls, and would hide the logits,
        which alone tell two labels of one name apart.
        """
        pipeline, config = self._pipeline, self._pipeline.model.config
        with borrowed(pipeline.tokenizer):
            inputs = pipeline.preprocess(item, **(pipeline._preprocess_params | options))
        if "pixel_values" in inputs:
            # As in a batch. Another order in memory takes other kernels, which round otherwise.
            inputs["pixel_values"] = inputs["pixel_values"].contiguous()
        with evaluating(pipeline.model):
            outputs = pipeline.forward(inputs, **pipeline._forward_params)
        columns: dict[str, deque[int]] = defaultdict(deque)
        for column in outputs["logits"][0].argsort(descending=True).tolist():
            columns[config.id2label[column]].append(column)
        asked = {"top_k": config.num_labels} | ({"function_to_apply": "none"} if self._raw else {})
        _, _, parameters = pipeline._sanitize_parameters(**asked)
        scores = np.full(config.num_labels, np.nan)
        for entry in pipeline.postprocess(outputs, **(pipeline._postprocess_params | parameters)):
            if not columns[entry["label"]]:
                raise LimetteError(
                    f"This pipeline gives the label {entry['label']!r}, which is not in its "
                    "model's configuration. Pass a function that calls the pipeline."
                )
            scores[columns[entry["label"]].popleft()] = entry["score"]
        return scores

    def agree(self, batch: Any, item: Any, **options: Any) -> bool:
        """Whether the faster way, on a batch of this one item, gives the pipeline's own scores."""
        # A step that was replaced may spare this item, and still change its samples.
        if _STEPS & vars(self._pipeline).keys():
            return False
        own = self.own(item, **options)
        return bool(np.allclose(self.batched(batch)[0], own, rtol=_ROUNDING, atol=_ROUNDING**2))
