"""`lime`'s explainer for texts."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from limette.compat._call import Call, new_base
from limette.compat._fitting import by_design, by_samples, outputs_at
from limette.compat._indexing import IndexedCharacters, IndexedString
from limette.compat.explanation import DomainMapper, Explanation
from limette.errors import LimetteError
from limette.explanation.instances import TextInstance
from limette.neighborhoods.base import Feature
from limette.neighborhoods.text.neighborhood import TextNeighborhood
from limette.neighborhoods.text.tokens import checked_text
from limette.sampling.kernels import Kernel
from limette.sampling.laws import CountLaw
from limette.sampling.mask_sources import MaskSource
from limette.sampling.masks import TEXT_DISTANCE_UNIT, MaskDesign, text_log_weights
from limette.sampling.perturbations import Perturbations

__all__ = ["IndexedCharacters", "IndexedString", "LimeTextExplainer", "TextDomainMapper"]


class TextDomainMapper(DomainMapper):
    """Names features by the words of an `IndexedString` or `IndexedCharacters`.

    Examples:
        >>> from limette.compat.lime_text import IndexedString, TextDomainMapper
        >>> TextDomainMapper(IndexedString("good tea")).map_exp_ids([(1, 0.5)])
        [('tea', 0.5)]
    """

    def __init__(self, indexed_string: Any) -> None:
        self.indexed_string = indexed_string

    def map_exp_ids(self, exp: Any, positions: bool = False) -> Any:  # type: ignore[override]
        """(word, weight) pairs. With `positions`, a word ends in its offsets: `the_0-14`."""
        text = self.indexed_string

        def name(id_: int) -> Any:
            word = text.word(id_)
            return f"{word}_{'-'.join(map(str, text.string_position(id_)))}" if positions else word

        return [(name(id_), weight) for id_, weight, *_ in exp]

    def visualize_instance_html(  # type: ignore[override]
        self,
        exp: Any,
        label: int,
        div_name: str,
        exp_object_name: str,
        text: bool = True,
        opacity: bool = True,
    ) -> str:
        """See `DomainMapper.visualize_instance_html`."""
        return super().visualize_instance_html(exp, label, div_name, exp_object_name)

    def _instance(self) -> TextInstance:
        return TextInstance(self.indexed_string.raw_string())

    def _describe(self, id_: int, description: str) -> tuple[int, Feature]:
        word = str(self.indexed_string.word(id_))
        starts = map(int, self.indexed_string.string_position(id_))
        spans = tuple((start, start + len(word)) for start in starts)
        return id_, Feature(word, description, word, spans=spans)


class LimeTextExplainer:
    """Explains a text classifier by removing between one and all of the words.

    Args:
        kernel_width: On distances multiplied by 100.
        kernel: A function of the distances and `kernel_width`, giving the samples' weights.
        verbose: Whether to print a line on each fit.
        class_names: A name for each of the model's outputs.
        feature_selection: See `LimeBase.feature_selection`.
        split_expression: See `IndexedString`, as for `bow` and `mask_string`.
        random_state: A seed or a `RandomState`, which each explanation advances. By default,
            NumPy's global one.
        char_level: Whether features are characters.

    Examples:
        >>> from limette.compat.lime_text import LimeTextExplainer
        >>> def praise(texts):
        ...     return [[0.2, 0.8] if "good" in text else [0.7, 0.3] for text in texts]
        >>> word, weight = LimeTextExplainer().explain_instance("good tea", praise).as_list()[0]
        >>> word, round(weight, 2)
        ('good', 0.5)
    """

    def __init__(
        self,
        kernel_width: float = 25,
        kernel: Callable[..., Any] | None = None,
        verbose: bool = False,
        class_names: Any = None,
        feature_selection: str = "auto",
        split_expression: Any = r"\W+",
        bow: bool = True,
        mask_string: str | None = None,
        random_state: Any = None,
        char_level: bool = False,
    ) -> None:
        self.base = new_base(kernel, kernel_width, verbose, random_state)
        self.random_state = self.base.random_state
        self.class_names = class_names
        self.feature_selection = feature_selection
        self.split_expression = split_expression
        self.bow, self.mask_string, self.char_level = bow, mask_string, char_level
        self.vocabulary = None

    def explain_instance(
        self,
        text_instance: str,
        classifier_fn: Callable[[list[str]], Any],
        labels: Iterable[int] = (1,),
        top_labels: int | None = None,
        num_features: int = 10,
        num_samples: int = 5000,
        distance_metric: Any = "cosine",
        model_regressor: Any = None,
    ) -> Explanation:
        """Explain one text.

        Args:
            text_instance: The text.
            classifier_fn: From a list of texts to their (n, k) probabilities.
            labels: The positions of the outputs to explain.
            top_labels: Explain this many of the largest outputs instead.
            num_features: How many features to select and refit on.
            num_samples: The model is sent at most this many inputs.
            distance_metric: Any that scikit-learn's `pairwise_distances` takes.
            model_regressor: A linear estimator for the final fit, in place of least squares.
        """
        text = checked_text(text_instance, "text_instance")
        indexed: IndexedString | IndexedCharacters
        if self.char_level:
            indexed = IndexedCharacters(text, self.bow, self.mask_string)
        else:
            indexed = IndexedString(text, self.split_expression, self.bow, self.mask_string)
        count = indexed.num_words()
        if not count:
            raise LimetteError("There is nothing to explain, as the text has no words.")
        options = labels, top_labels, num_features, num_samples, distance_metric, model_regressor
        call = Call(self, classifier_fn, *options)
        token = "character" if self.char_level else "word"
        kernel = call.native_kernel("cosine")
        call.settings.update(unit=token, mask=indexed._filler)
        neighborhood = TextNeighborhood(
            text,
            indexed._spans,
            kernel or Kernel(),
            token=token,
            positional=not self.bow,
            mask=indexed._filler,
        )

        if kernel:
            log_weights = text_log_weights(count, kernel)
            # The whole text is one sample, where each number removed has its share of the rest.
            log_weights[0] = np.log(count / (call.num_samples - 1))
            neighborhood.design = MaskDesign(CountLaw(log_weights))
            found = by_design(call, neighborhood)
        else:
            removed = np.minimum(np.arange(count + 1.0), 1)
            masks = ~MaskSource(removed, call.seed).take(call.num_samples - 1)[0]
            outputs = outputs_at(call, neighborhood, Perturbations(masks=masks))
            data = np.vstack([np.ones(count), masks])
            found = by_samples(call, neighborhood, data, outputs, TEXT_DISTANCE_UNIT)

        mapper = TextDomainMapper(indexed)
        explanation = Explanation(mapper, "classification", self.class_names, self.random_state)
        explanation._record(found, range(count), ranked=bool(call.top))
        return explanation
