"""Load a Transformers model by name."""

import importlib.util
import os
from typing import Any

from limette.errors import LimetteError
from limette.models.heads import task_of


def from_pretrained(name_or_folder: str | os.PathLike[str], **options: Any) -> Any:
    """Load a Transformers text or image classifier, or a language model, ready for an explainer.

    Args:
        name_or_folder: A model's name on the Hugging Face Hub, or a folder that holds one.
        **options: For `transformers.pipeline`, such as `device`, `dtype` or `revision`. On a
            processor, a language model is loaded in float32 unless `dtype` is given.

    Returns:
        The model's pipeline, from which explainers take their labels. An encoder-decoder has no
        pipeline, and comes as a (model, tokenizer) pair.
    """
    if not all(map(importlib.util.find_spec, ("torch", "transformers"))):
        raise LimetteError(
            "from_pretrained needs PyTorch and Transformers: pip install 'limette[torch]'"
        )
    import transformers

    name = os.fspath(name_or_folder)
    source: dict[str, Any] = {
        key: options[key] for key in ("revision", "token", "trust_remote_code") if key in options
    }
    try:
        config = transformers.AutoConfig.from_pretrained(name, **source)
    except (OSError, ValueError) as error:
        raise LimetteError(
            f"Could not load {name!r}. Give a model's name on the Hugging Face Hub, or a folder "
            f"made by save_pretrained. Transformers said: {str(error).splitlines()[0]}"
        ) from error
    architectures = config.architectures or []
    if task := task_of(architectures):
        return transformers.pipeline(task, model=name, **options)
    if any(map(_generates, architectures)):
        return _language_model(name, config, source, options)
    # Transformers would add a head of random weights, and there would be noise to explain.
    raise LimetteError(
        f"{name!r} is not a text or image classifier, nor a language model: its architecture is "
        f"{architectures}. Choose a fine-tuned model, or pass a function that gives its scores."
    )


def _generates(architecture: str) -> bool:
    from transformers.models.auto import modeling_auto

    known = (
        *modeling_auto.MODEL_FOR_CAUSAL_LM_MAPPING_NAMES.values(),
        *modeling_auto.MODEL_FOR_SEQ_TO_SEQ_CAUSAL_LM_MAPPING_NAMES.values(),
    )
    return architecture in known or architecture.endswith("ForCausalLM")


def _language_model(name: str, config: Any, source: dict[str, Any], options: dict[str, Any]) -> Any:
    import torch
    import transformers

    from limette.models.language.network import Pretrained

    usual = "cuda" if torch.cuda.is_available() else "cpu"
    device = options.get("device", None if "device_map" in options else usual)
    # Most processors are many times slower in half precision.
    if str(device) in ("cpu", "-1") and "dtype" not in options.get("model_kwargs", ()):
        options = {"dtype": torch.float32} | options
    if not config.is_encoder_decoder:
        return transformers.pipeline("text-generation", model=name, **options)
    loading = {key: value for key, value in options.items() if key != "device"}
    loading |= loading.pop("model_kwargs", {})
    model = transformers.AutoModelForSeq2SeqLM.from_pretrained(name, **loading)
    tokenizer = transformers.AutoTokenizer.from_pretrained(name, **source)
    return Pretrained(model if device in (None, -1) else model.to(device), tokenizer)
