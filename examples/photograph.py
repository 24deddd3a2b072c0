"""Explain what a pretrained ResNet-50, passed as a plain function, sees in a photograph.

pip install '.[torch]'
python examples/photograph.py cat.jpg --out why.html
"""

import argparse

import numpy as np
import torch
from transformers import AutoImageProcessor, AutoModelForImageClassification

import limette

parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
parser.add_argument("photo", help="an image file")
parser.add_argument("--samples", type=int, default=1024, help="the most images to classify")
parser.add_argument("--out", help="also write a report here: .html, .png, .svg, .pdf or .json")
args = parser.parse_args()

processor = AutoImageProcessor.from_pretrained("microsoft/resnet-50")
network = AutoModelForImageClassification.from_pretrained("microsoft/resnet-50").eval()


@torch.inference_mode()
def classify(photos: np.ndarray) -> torch.Tensor:
    """From (n, height, width, 3) bytes to (n, 1000) probabilities."""
    return network(**processor(list(photos), return_tensors="pt")).logits.softmax(dim=1)


# Labels must differ, and ImageNet has two classes named "crane".
names = [f"{name.split(',')[0]} ({i})" for i, name in sorted(network.config.id2label.items())]

explainer = limette.ImageExplainer(classify, class_names=names)
explanation = explainer.explain(args.photo, tolerance="ranking", max_samples=args.samples)
print(explanation)
if args.out:
    explanation.save(args.out)
