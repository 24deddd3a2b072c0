import pytest

from limette import TextExplainer
from limette.neighborhoods.text.tokens import token_finder


@pytest.mark.parametrize(
    "marked",
    [
        "Dr. Lee signed it. | She left.",
        "Mr. and Mrs. Kay met Prof. Wu at St. Mary's. | Nobody spoke.",
        "In 2020 Dr. Lee left (with Sgt. Fox). | “Ms. Ko stayed.”",
        "J. A. Fox and John F. Kay met I. M. Lee and J.-P. Roy. | Good.",
        "Ask the U.S. Army, e.g. Gen. Fox. | See Fig. 3, No. 4 and p. 12 of Roe v. Wade.",
        "🎉 Cats vs. Dogs opens on Jan. 5. | Go.",
        "Hr. Dr. Müller kam, z.B. Montag bzw. Dienstag. | Das ist Nr. 5.",
        "M. Dupont et Mme. Roy sont là. | Il part.",
        "El Sr. García y la Dra. Ruiz vieron el mar. | Bien. | Gracias.",
        "Il sig. Rossi e il dott. Bianchi. | Poi basta.",
        "Проф. Иванов жил на ул. Ленина. | А. С. Пушкин сел на стул. | Стало тихо.",
        # An abbreviation may end a sentence too.
        "We moved to the U.S. | Then we left Main St. | It's dull.",
        "I saw the Dr. | She came at 5 p.m. | Parking was free.",
        "It weighs 5 lb. | Shipping took 2 hr. | Fine.",
        "Ask the Dr.\n| Lee knows.",
        # Some language lists each of these last words.
        "Go. | Ok. | Thanks, Joe. | Paint it red. | Stop the war. | That is all. | 5 Stars.",
        "Never. | Mind the car. | Hmm. | Buy a TV. | Grr. | Say no. | 3 Did.",
        "Try plan B. | Nobody did, nor did I. | Take vitamin C.",
        "Use USB-C. | Give it 5 V. | Done.",
        "See example.org. | Version 1.2. | Open a.py. | Wait... | Done.",
    ],
)
def test_a_sentence_ends_where_a_reader_would_end_it(marked):
    text = marked.replace("| ", "")
    found = [text[start:end] for start, end in token_finder("sentence", None)(text)]
    assert found == [sentence.strip() for sentence in marked.split("|")]


def test_a_title_stays_with_its_sentence():
    explainer = TextExplainer(
        lambda texts: [2.0 * ("Dr. Lee" in t) for t in texts], unit="sentence"
    )
    weights = dict(explainer.explain("Dr. Lee signed it. She left.").as_list())
    assert weights == pytest.approx({"Dr. Lee signed it.": 2, "She left.": 0})
