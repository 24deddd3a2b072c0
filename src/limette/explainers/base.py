"""What all explainers share: `explain`, `rounds`, `explain_many`, `what_if` and `rule`."""

import inspect
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any, Literal, TypeAlias

from numpy.random import default_rng

from limette.engine.batching import Sender
from limette.engine.many.job import Job
from limette.engine.options import Link, Options, Tolerance
from limette.engine.pacing import Pacer
from limette.engine.preparation import Preparation
from limette.engine.questions.options import checked_budget, checked_rule
from limette.engine.questions.oracle import Oracle
from limette.engine.run import Run
from limette.engine.shortcut import Shortcut
from limette.errors import LimetteError, check_choice, check_count, check_positive
from limette.explanation.files import FilePath
from limette.explanation.ids import identities_of
from limette.explanation.instances import Cell
from limette.explanation.many import Explanations
from limette.explanation.result import Explanation, Label
from limette.explanation.rule import Rule
from limette.explanation.what_ifs import WhatIfs
from limette.models.protocol import Model
from limette.neighborhoods.base import Neighborhood
from limette.neighborhoods.space import Space
from limette.sampling.kernels import Kernel
from limette.surrogate.constrained import no_pairs
from limette.surrogate.selection import Selection

# From `progress` to a run that has sent no sample yet.
_Start: TypeAlias = Callable[[bool | None], Pacer]


class Explainer(ABC):
    """Explains a model's predictions on one kind of data."""

    _default_max_samples = 8192
    _shortcut: Shortcut | None = None
    _preparation: Preparation | None = None

    def __init__(
        self,
        model: Model | None,
        kernel_width: float | None,
        batch_size: int | None,
        kernel: Literal["shapley"] | None = None,
    ) -> None:
        self._model = model
        self._kernel = _checked_kernel(kernel, kernel_width)
        self._batch_size = None if batch_size is None else check_count("batch_size", batch_size)

    def explain(
        self,
        instance: Any,
        *,
        target: Label | None = None,
        num_features: int | None = 10,
        selection: Selection | None = None,
        num_samples: int | None = None,
        tolerance: Tolerance = 0.05,
        max_samples: int | None = None,
        max_seconds: float | None = None,
        link: Link = "identity",
        interactions: int = 0,
        seed: int = 0,
        progress: bool | None = None,
    ) -> Explanation:
        """Explain the model's prediction for one instance.

        Args:
            instance: A row, a text, a series, an image or a prompt, or a dict of inputs by name.
            target: The label to explain, or its position where no label is an integer. By
                default the predicted class, or a regression's first output.
            num_features: How many features to show; None for all.
            selection: None fits every feature, so that a weight does not depend on
                `num_features`. `"highest_weights"`, `"forward"` and `"lasso_path"` choose the
                features shown, and refit on them alone.
            num_samples: A fixed budget: the model is sent at most this many inputs. By default
                the budget adapts.
            tolerance: Sampling stops when each interval shown reaches no further from its weight
                than this share of the largest weight. `"ranking"` is for slow or paid models: it
                stops once more calls would hardly change which three features lead, or their signs.
            max_samples: Where an adapting budget stops regardless. By default 32,768 for a dense
                table of up to 256 columns, 1,024 for an image or a ranking, and otherwise 8,192.
            max_seconds: Return the answer so far once this time has passed. One small batch may
                overrun it.
            link: `"logit"` explains log-odds, which suits models that saturate at 0 and 1.
                `"auto"` takes them where they are exact or fit clearly better; `unit` says which.
            interactions: Add up to this many pairs of features. Not with `kernel="shapley"`.
            seed: The same seed gives the same answer.
            progress: Whether to show the leading features and the time left. By default, long work
                shows them on a terminal or in a notebook.

        Raises:
            LimetteError: For a bad instance or option. Whatever ends the sampling, Ctrl-C and the
                model's own exceptions included, holds the explanation so far in its `explanation`
                attribute: None if there were too few answers for one.
        """
        options = self._checked_options(
            target=target,
            num_features=num_features,
            selection=selection,
            num_samples=num_samples,
            tolerance=tolerance,
            max_samples=max_samples,
            max_seconds=max_seconds,
            link=link,
            interactions=interactions,
            seed=seed,
        )
        begun = self._begin(instance, options)
        return begun if isinstance(begun, Explanation) else begun(progress).finish(progress)

    def rounds(self, instance: Any, **options: Any) -> Iterator[Explanation]:
        """Ever more precise explanations, of which the last is what `explain` gives.

        The model is called only when the next one is asked for, so stop whenever one will do. All
        but the last have `converged` false.

        Args:
            instance: As in `explain`.
            **options: Those of `explain`. Progress is shown only if it is asked for.
        """
        call = inspect.signature(Explainer.explain).bind(self, instance, **options)
        call.apply_defaults()
        progress = bool(call.kwargs["progress"])
        given = {name: value for name, value in call.kwargs.items() if name != "progress"}
        begun = self._begin(instance, self._checked_options(**given))
        if isinstance(begun, Explanation):
            return iter([begun])

        def each() -> Iterator[Explanation]:
            yield from begun(progress).rounds(progress)

        return each()

    def explain_many(
        self,
        instances: Any,
        *,
        target: Label | None = None,
        num_features: int | None = 10,
        selection: Selection | None = None,
        num_samples: int | None = None,
        tolerance: Tolerance = 0.05,
        max_samples: int | None = None,
        max_seconds: float | None = None,
        link: Link = "identity",
        interactions: int = 0,
        seed: int = 0,
        progress: bool | None = None,
        executor: Any = None,
        checkpoint: FilePath | None = None,
        on_error: Literal["raise", "skip"] = "raise",
        ids: Iterable[Hashable] | str | None = None,
    ) -> Explanations:
        """Explain many instances, which share batches and, where they can, samples.

        Item i is what `explain` gives for instance i with the same options and target, without
        its `samples`. But `link="auto"` makes one choice for all, so that weights can be added up,
        and many rows get exact weights from trees that are too large to read for one.
        Options that are not listed here are as in `explain`.

        Args:
            instances: A table, a list of instances, or a stack of images or series.
            target: The label to explain. By default the second of two classes, so that signs can
                be compared, and otherwise as in `explain`.
            max_seconds: For each instance. They are then explained one at a time.
            executor: A `concurrent.futures.Executor` or a Dask `Client` to share out the work.
            checkpoint: A file to which each explanation is appended once it is finished. The same
                call then resumes from it.
            on_error: What to do about an instance that keeps failing. `"skip"` leaves it out and
                lists it in the result's `skipped`. Item i is then of instance `indices[i]`.
            ids: What each instance is known by, in the report, the frames and the files; or the
                name of the frame's column that holds that. By default a pandas index, and
                otherwise the position.

        Raises:
            LimetteError: For a bad instance, which it names, or a checkpoint from other
                instances, other options or another model. An exception from the model passes
                through, with a note that names the instance. Whatever ends the work, Ctrl-C
                included, holds the explanations so far in its `finished` attribute.
        """
        from limette.engine.many.call import explain_all

        options = self._checked_options(
            target=target,
            num_features=num_features,
            selection=selection,
            num_samples=num_samples,
            tolerance=tolerance,
            max_samples=max_samples,
            max_seconds=max_seconds,
            link=link,
            interactions=interactions,
            seed=seed,
            comparable=True,
        )
        check_choice("on_error", on_error, ("raise", "skip"))
        collected = self._collect(instances)
        known_by = identities_of(instances, ids, len(collected))
        job = Job(
            neighborhoods=self._neighborhoods,
            model_for=self._model_for,
            shortcut=self._shortcut,
            preparation=self._preparation,
            options=replace(options, instances=len(collected)),
            batch_size=self._batch_size,
            skips=on_error == "skip",
            checkpointed=checkpoint is not None,
        )
        if not job.skips:
            self._check_all(collected)
        return explain_all(job, collected, known_by, executor, checkpoint, progress)

    def what_if(
        self,
        instance: Any,
        *,
        target: Any = None,
        count: int = 3,
        change: Iterable[Hashable] | None = None,
        fixed: Iterable[Hashable] | None = None,
        ranges: Mapping[Any, Any] | None = None,
        max_samples: int | None = None,
        max_seconds: float | None = None,
        seed: int = 0,
    ) -> WhatIfs:
        """The smallest changes that give another decision, or bring an output into a range.

        A row's columns take other values that occur in `data`. A text loses words, and an image or
        a series has parts hidden. Each result is checked on the model. This describes the model,
        and is no advice about the world.

        Args:
            instance: As in `explain`.
            target: The label to reach; by default any other than the model's decision. For a
                regression, a range as `(low, high)` with None for an open end. For a range of one
                among several outputs or probabilities, `{label: (low, high)}`.
            count: How many results to look for. None of them changes all that another does.
            change: The only columns, groups, words, segments or windows that may change.
            fixed: Those that may not.
            ranges: From a column to the values that it may change to: `"up"`, `"down"`,
                `(low, high)` with both ends included, a list of categories, or a set of numbers.
            max_samples: The most inputs to send the model. By default twice that of `explain`.
            max_seconds: Return what has been found once this time has passed.
            seed: The same seed gives the same answer.

        Raises:
            LimetteError: For a bad instance or option, or a target that is met already.
        """
        from limette.engine.questions.what_if import find_what_ifs

        budget = checked_budget(max_samples, max_seconds, 2 * self._default_max_samples)
        count, rng = check_count("count", count), default_rng(check_count("seed", seed, 0))
        space = self._space(instance)
        allowed = space.allowed(change, fixed, ranges, rng)
        return find_what_ifs(self._oracle(space, *budget), allowed, target, count, rng)

    def rule(
        self,
        instance: Any,
        *,
        precision: float = 0.95,
        target: Any = None,
        max_conditions: int = 5,
        max_samples: int | None = None,
        max_seconds: float | None = None,
        seed: int = 0,
    ) -> Rule:
        """A short rule that the instance meets, and under which the model's decision holds.

        For a text it is words that suffice, and for an image or a series, parts. Look at `found`:
        where no short rule reaches the precision, the result is the best that was tried.

        Args:
            instance: As in `explain`.
            precision: The share of inputs that meet the rule in which the decision must hold. The
                low end of its 95% interval has to reach this.
            target: For a regression, the range that the output must stay in, as in `what_if`. For
                a multi-label model, which of the predicted labels must stay.
            max_conditions: How many a short rule may have.
            max_samples: As in `what_if`. Most rules take far fewer.
            max_seconds: Stop the search once this time has passed.
            seed: The same seed gives the same answer.

        Raises:
            LimetteError: For a bad instance or option, or a target that the instance does not meet.
        """
        from limette.engine.questions.rule import find_rule

        budget = checked_budget(max_samples, max_seconds, 2 * self._default_max_samples)
        wanted = checked_rule(precision, max_conditions, budget[0])
        rng = default_rng(check_count("seed", seed, 0))
        return find_rule(self._oracle(self._space(instance), *budget), target, *wanted, rng)

    def _oracle(self, space: Space, calls: int, seconds: float | None) -> Oracle:
        return Oracle(self._model_for(space.neighborhood), space, self._batch_size, calls, seconds)

    def _space(self, instance: Any) -> Space:
        """The inputs that a what-if or a rule may try."""
        return Space(self._neighborhood(instance))

    def _begin(self, instance: Any, options: Options) -> Explanation | _Start:
        """The explanation if it needs no sampling, or else what starts its run."""
        began, neighborhood = time.monotonic(), self._neighborhood(instance)
        start, sender = None, Sender(self._batch_size)
        if self._shortcut is not None:
            start = self._shortcut.take_one(neighborhood, options, sender)
        if isinstance(start, Explanation):
            return start

        def pacer(progress: bool | None) -> Pacer:
            def finish(run: Run) -> Explanation:
                return Pacer(run, sender, began).finish(progress)

            own = neighborhood
            if self._preparation is not None:
                own = self._preparation.prepare(own, options, sender.spend, finish)
            return Pacer(Run(self._model_for(own), own, options, guide=start), sender, began)

        return pacer

    def _checked_options(self, **given: Any) -> Options:
        options = Options.checked(self._all_settings(), self._default_max_samples, **given)
        if options.interactions and self._kernel.is_shapley:
            raise no_pairs()
        return options

    def _all_settings(self) -> dict[str, Cell]:
        # No key by default, so that checkpoints from before there was a choice still match.
        named = {"kernel": "shapley"} if self._kernel.is_shapley else {}
        return {**self._settings(), "kernel_width": self._kernel.width, **named}

    @abstractmethod
    def _settings(self) -> dict[str, Cell]:
        """This kind's own options as plain data, the same in every process."""

    @abstractmethod
    def _neighborhood(self, instance: Any) -> Neighborhood:
        """The neighborhood of one instance, as the user gave it."""

    @abstractmethod
    def _collect(self, instances: Any) -> Any:
        """Many instances as one collection that has a length, and whose slices can be pickled."""

    def _model_for(self, neighborhood: Neighborhood) -> Model:
        """The model, bound to this instance where its outputs depend on it."""
        assert self._model is not None
        return self._model

    def _check_all(self, instances: Any) -> None:  # noqa: B027
        """Refuse before any work the collected instances that are plainly bad, if there are any."""

    def _neighborhoods(self, chunk: Any) -> Iterable[Neighborhood]:
        """The neighborhoods of a slice of what `_collect` returned."""
        return map(self._neighborhood, chunk)


def _checked_kernel(name: str | None, width: float | None) -> Kernel:
    check_choice("kernel", name, (None, "shapley"))
    if width is None:
        return Kernel(is_shapley=name == "shapley")
    if name is not None:
        raise LimetteError(
            'kernel_width does not go with kernel="shapley", which has no width: it weights a '
            "variant by how many features are off. Leave out one of the two."
        )
    return Kernel(check_positive("kernel_width", width))
