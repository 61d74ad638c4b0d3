"""Score the tone that `vcsdd voice` finds in reviews against their stars, which it is not shown.

    python benchmarks/voice_tone.py reviews.csv more-reviews.json

One or two stars are negative, three neutral, and four or five positive. This needs the semantic extra.
"""

import argparse
from collections import Counter
from pathlib import Path

from vcsdd.voice.embedding import load_embedder
from vcsdd.voice.language import Reader
from vcsdd.voice.layout import Choices
from vcsdd.voice.meaning import MeaningReader
from vcsdd.voice.responses import Response, read_exports
from vcsdd.workspace.config import Config


def quietly(items, *_):
    return items


def report(name: str, stars: list[int | None], reviews: list[Response]) -> None:
    pairs = Counter(zip(stars, (review.sentiment for review in reviews), strict=True))
    right = sum(pairs[side, side] for side in (-1, 0, 1)) / len(stars)
    called_negative = sum(pairs[side, -1] for side in (-1, 0, 1))
    print(
        f"{name}: {right:.1%} right, {pairs[-1, -1] / stars.count(-1):.1%} of the negatives found, "
        f"{pairs[-1, -1] / called_negative:.1%} of those called negative are"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--model", default=Config().voice.model)
    arguments = parser.parse_args()
    exports = read_exports(arguments.files, Choices(), Reader(), quietly)
    reviews = [
        review for export in exports for review in export.responses if review.scores and review.clauses
    ]
    stars = [review.sentiment for review in reviews]
    print(f"{len(reviews):,} reviews; the commonest tone has {max(Counter(stars).values()) / len(stars):.1%}")
    for review in reviews:
        review.scores = {}
        review.settle_sentiment()
    report("words", stars, reviews)
    if not (embedder := load_embedder(arguments.model, Path())):
        raise SystemExit(f"{arguments.model} could not be fetched.")
    MeaningReader(embedder).judge_tone(reviews, quietly)
    report(arguments.model, stars, reviews)


if __name__ == "__main__":
    main()
