"""Score the sentiment that `vcsdd voice` estimates against people's ratings, with VADER beside it.

    python benchmarks/voice_sentiment.py amazonReviewSnippets_GroundTruth.txt

Each line of the file holds an id, the raters' mean from -4 to 4, and a sentence, between tabs.
"""

import argparse
from collections import Counter
from pathlib import Path

from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

from vcsdd.voice.language import Reader, tone_of

# VADER's neutral band, on a scale from -1 to 1.
NEUTRAL = 0.05
CLASSES = {1: "positive", 0: "neutral", -1: "negative"}


def side(score: float) -> int:
    return (score >= NEUTRAL) - (score <= -NEUTRAL)


def report(name: str, truth: list[int], guesses: list[int]) -> None:
    actual, guessed = Counter(truth), Counter(guesses)
    right = Counter(label for label, guess in zip(truth, guesses, strict=True) if label == guess)
    f1 = {label: 2 * right[label] / (actual[label] + guessed[label]) for label in CLASSES}
    weighted = sum(f1[label] * actual[label] for label in CLASSES) / len(truth)
    by_class = ", ".join(f"{word} {f1[label]:.2f}" for label, word in CLASSES.items())
    print(f"{name}: weighted F1 {weighted:.2f}, macro F1 {sum(f1.values()) / len(f1):.2f} ({by_class})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ratings", type=Path)
    rows = [line.split("\t", 2) for line in parser.parse_args().ratings.read_text("utf-8").splitlines()]
    truth = [side(float(rating) / 4) for _, rating, _ in rows]
    reader, vader = Reader(), SentimentIntensityAnalyzer()
    print(f"{len(rows):,} sentences")
    report("vcsdd", truth, [reader.sentiment(tone_of(reader.read(text))) for _, _, text in rows])
    report("VADER", truth, [side(vader.polarity_scores(text)["compound"]) for _, _, text in rows])


if __name__ == "__main__":
    main()
