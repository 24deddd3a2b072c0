"""Trace a small chat model's wrong answer to the sentence that it came from.

pip install '.[torch]'
python examples/wrong_answer.py --out why.html
"""

import argparse

import limette

parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
parser.add_argument("--out", help="also write a report here: .html, .png, .svg, .pdf or .json")
args = parser.parse_args()

# A made-up shop's help pages, as a search might have retrieved them.
pages = {
    "About us": "Verveine sells herbal tea by post. The company was founded in 2009. "
    "Our offices have always been in Nantes.",
    "Shipping": "Orders leave within two days. The warehouse is based in Lyon. "
    "Shipping is free above 40 euros.",
    "Returns": "Unopened boxes can be returned for 30 days. Refunds take a week.",
}
context = [{"title": title, "text": text} for title, text in pages.items()]

explainer = limette.PromptExplainer(limette.from_pretrained("HuggingFaceTB/SmolLM2-135M-Instruct"))
case = {"question": "How long do refunds take?", "context": context}
explanation = explainer.explain(case, num_features=4)
print(explanation)
if args.out:
    explanation.save(args.out)
