"""DistilBERT, ResNet-50 and a perceptron with random weights, which need no download."""

import re

import numpy as np
import torch
import transformers
from PIL import Image
from skimage import data

REVIEW = (
    "I went in expecting a quiet story about two sisters running a failing seaside hotel, and for "
    "the first hour that is what I got. The acting is warm, the jokes land without being forced, "
    "and the photography makes even the rain look inviting. Then the plot discovers a buried "
    "fortune and loses its nerve. Characters who had been sensible start shouting, the music "
    "swells at every door, and a villain arrives from some other, louder film. The ending is "
    "rushed and a little sentimental. Still, I left smiling, and I would gladly watch those early "
    "scenes again next week."
)  # Made up.
PHOTO = data.astronaut()
ROWS = np.random.default_rng(0).normal(size=(1000, 20)).astype(np.float32)
# Random weights give nearly constant logits, so each head is scaled until they vary this much.
LOGIT_SPREAD = 2.0


def texts(count, seed=0):
    """The review with 10 of its words left out."""
    words, rng = np.array(REVIEW.split()), np.random.default_rng(seed)
    return [" ".join(np.delete(words, rng.choice(len(words), 10, False))) for _ in range(count)]


def photos(count, seed=0):
    """The photograph with half of its 16 tiles grey."""
    tiles = np.random.default_rng(seed).random((count, 4, 4, 1)) < 0.5
    hidden = tiles.repeat(128, axis=1).repeat(128, axis=2)
    return [Image.fromarray(np.where(mask, np.uint8(128), PHOTO)) for mask in hidden]


def tokenizer():
    """WordPiece over the review's words."""
    words = sorted(set(re.findall(r"\w+|\S", REVIEW.lower())))
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words]
    vocabulary = {token: number for number, token in enumerate(tokens)}
    return transformers.DistilBertTokenizer(vocab=vocabulary, model_max_length=512)


def processor():
    """ResNet-50's."""
    return transformers.ConvNextImageProcessorPil(size={"shortest_edge": 224})


@torch.no_grad()
def _spread(head, logits):
    head.bias -= logits.mean(dim=0)
    for tensor in (head.weight, head.bias):
        tensor *= LOGIT_SPREAD / logits.std(dim=0).mean()


@torch.no_grad()
def perceptron():
    torch.manual_seed(0)
    linear, relu = torch.nn.Linear, torch.nn.ReLU
    module = torch.nn.Sequential(linear(20, 256), relu(), linear(256, 256), relu(), linear(256, 2))
    _spread(module[-1], module(torch.tensor(ROWS)))
    return module


@torch.no_grad()
def distilbert(**settings):
    torch.manual_seed(0)
    config = transformers.DistilBertConfig(**settings)
    module = transformers.DistilBertForSequenceClassification(config).eval()
    words = REVIEW.split()
    parts = [" ".join(words[start : start + 1 + start // 2]) for start in range(0, 64, 2)]
    _spread(module.classifier, module(**tokenizer()(parts, padding=True, return_tensors="pt"))[0])
    return module


@torch.no_grad()
def resnet(**settings):
    torch.manual_seed(0)
    module = transformers.ResNetForImageClassification(transformers.ResNetConfig(**settings))
    pixels = processor()(photos(16), return_tensors="pt")["pixel_values"]
    for name, part in module.named_modules():
        if isinstance(part, torch.nn.BatchNorm2d):
            part.momentum = 1.0  # One pass sets its statistics.
            if name.endswith("layer.2.normalization"):
                part.weight *= 0.1  # At full strength, 16 random blocks are chaotic.
    module.train()(pixels)
    _spread(module.classifier[1], module.eval()(pixels).logits)
    return module


def text_pipeline(module, device):
    return transformers.pipeline(
        "text-classification", module, tokenizer=tokenizer(), device=device
    )


def image_pipeline(module, device):
    return transformers.pipeline(
        "image-classification", module, image_processor=processor(), device=device
    )
