"""The figures of docs/ranking.md, and the shipped weights. Each --set is a topic file and its judgments."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import click
import numpy as np
from scipy.stats import mannwhitneyu
from sqlalchemy import text

from ctdb.matching import runs, verdicts
from ctdb.matching.evaluation import DEPTH, MEASURES, Scores, score
from ctdb.matching.judgments import read_qrels
from ctdb.matching.matcher import Matcher
from ctdb.matching.options import ITTC_RUNS
from ctdb.matching.ranking import weights
from ctdb.matching.ranking.features import soft_eligibility
from ctdb.matching.ranking.fitting import fit_trials
from ctdb.matching.ranking.pool import find_hits
from ctdb.matching.ranking.search import EVERY_STATUS, SECOND_POOL, understand
from ctdb.matching.ranking.training import NEURAL_PARTS, Described, Topic, fit
from ctdb.matching.ranking.validation import ranked, splits
from ctdb.matching.ranking.weights import Features, Floats
from ctdb.patients import read_patients
from ctdb.store.connection import Database

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
FOLDS = 5
MAIN = "nDCG@10"
# Nothing that was learned from the held-out topics may come in through the prior.
BLANK = weights.Weights(trials={"weighted words": 1})
DEEP = replace(EVERY_STATUS, top=DEPTH)
LENGTHS = text("SELECT nct_id, sum(length(text)) FROM ctdb.criteria WHERE nct_id = ANY (:nct_ids) GROUP BY 1")

Sets = Sequence[tuple[Path, Path, float]]
sets_option = click.option(
    "--set", "sets", type=(FILE, FILE, float), multiple=True, required=True, metavar="TOPICS QRELS IMPORTANCE"
)


@contextmanager
def topic_sets(sets: Sets) -> Iterator[dict[str, list[Topic]]]:
    with Matcher(Database.open()) as matcher, matcher.reading() as connection:
        yield {
            topics.stem: [
                Topic(connection, each, judged[each.id], importance)
                for each in read_patients([str(topics)])
                if each.id in judged
            ]
            for topics, qrels, importance in sets
            for judged in [read_qrels(qrels)]
        }


@click.group()
def main() -> None:
    pass


@main.command()
@sets_option
def refit(sets: Sets) -> None:
    """Fit the shipped weights on every topic. A neural part that is not set up keeps its weights."""
    neural = {part: getattr(weights.shipped(), part) for part in NEURAL_PARTS}
    with topic_sets(sets) as named:
        fitted, _ = fit([each for topics in named.values() for each in topics], replace(BLANK, **neural))
    fitted.save(weights.SHIPPED)
    click.echo(f"Wrote {weights.SHIPPED}.")


@main.command()
@sets_option
def eligibility(sets: Sets) -> None:
    """Print how well soft eligibility tells grade 2 from grade 1, as the mean of held-out topics' AUCs."""
    pairs: dict[str, dict[Topic, Floats]] = defaultdict(dict)
    with topic_sets(sets) as named:
        for training, held in splits(list(named.values()), FOLDS):
            fitted, _ = fit(training, BLANK)
            for topic in (each for each in held if len({each.grades[id] for id in each.admitted.nct_ids}) > 1):
                for row, scores in eligibility_scores(topic, fitted).items():
                    pairs[row][topic] = scores
    print_table(
        ["AUC", *named], [[row, *(auc(each, topics) for topics in named.values())] for row, each in pairs.items()]
    )


def eligibility_scores(topic: Topic, fitted: weights.Weights) -> dict[str, Floats]:
    connection, pool = topic.search.connection, topic.admitted
    _, case = understand(connection, topic.patient, fitted)
    soft = Features.of(soft_eligibility(case, pool)).scores(fitted.eligibility)
    kept = verdicts.not_excluded(connection, topic.patient, pool.nct_ids)
    lengths = dict(connection.execute(LENGTHS, {"nct_ids": pool.nct_ids}).all())
    return {
        "Length of the criteria": np.array([-lengths.get(id, 0) for id in pool.nct_ids], float),
        "Soft eligibility": soft,
        "Verdicts, then soft eligibility": soft + 100 * np.array([id in kept for id in pool.nct_ids]),
    }


def auc(scores: dict[Topic, Floats], topics: Sequence[Topic]) -> float:
    areas = []
    for topic in filter(scores.__contains__, topics):
        eligible = np.array([topic.grades[id] > 1 for id in topic.admitted.nct_ids])
        wins = mannwhitneyu(scores[topic][eligible], scores[topic][~eligible]).statistic
        areas.append(wins / eligible.sum() / (~eligible).sum())
    return float(np.mean(areas))


@main.command()
@sets_option
@click.option("--ittc/--no-ittc", default=True, help="Whether to score the five ITTC runs too.")
def tables(sets: Sets, ittc: bool) -> None:
    """Print the runs and the ablation in Markdown. Every stage is refitted in each fold."""
    rankings: dict[str, dict[Topic, Sequence[str]]] = defaultdict(dict)
    with topic_sets(sets) as named:
        for training, held in splits(list(named.values()), FOLDS):
            for row, topic, ranking in held_out(training, held):
                rankings[row][topic] = ranking
        for run in ITTC_RUNS if ittc else ():
            for topic in rankings["default"]:
                hits = runs.rank(topic.search.connection, topic.patient, replace(DEEP, run=run))
                rankings[run][topic] = [hit.nct_id for hit in hits]

    scores = {
        name: {row: scored(row, ranking, topics) for row, ranking in rankings.items()} for name, topics in named.items()
    }
    for name, rows in scores.items():
        print_table(
            [name, *MEASURES, "95% interval", "p"],
            [run_row(rows, run) for run in rows if run in ("default", *ITTC_RUNS)],
        )
    first, *others = scores
    print_table(
        ["Ablation", f"{first} {MAIN}", "p", "P@10", "R@100", *(f"{name} {MAIN}" for name in others)],
        [
            [
                *(row, each.mean(MAIN), p_value(scores[first], row), each.mean("P@10"), each.mean("R@100")),
                *(scores[name][row].mean(MAIN) for name in others),
            ]
            for row, each in scores[first].items()
            if row not in ITTC_RUNS
        ],
    )


def held_out(training: Sequence[Topic], held: Sequence[Topic]) -> Iterator[tuple[str, Topic, Sequence[str]]]:
    fitted, pools = fit(training, BLANK)
    described: list[Described] = []
    for topic in held:
        search, case = understand(topic.search.connection, topic.patient, fitted)
        steps = {
            "BM25 of the words that are not denied": search.query.plain,
            "+ learned weights, synonyms, abnormal values and typical presentations": search.broad(case.words),
            "+ fused queries for the likely problems": case.fused,
        }
        for row, bag in steps.items():
            hits = find_hits(search.connection, topic.patient, replace(EVERY_STATUS, top=SECOND_POOL), bag)
            yield row, topic, [hit.nct_id for hit in hits]
        yield "default", topic, ranked(topic, fitted)
        described += filter(None, [topic.described(case, fitted.eligibility)])
    neural = [part for part in NEURAL_PARTS if part in pools[0].groups]
    for groups in [[group] for group in pools[0].groups] + [neural] * (len(neural) > 1):
        model = fit_trials([each.example(without=groups) for each in pools], BLANK.trials)
        model = {**model, weights.EXCLUDED: -replace(fitted, trials=model).demotion}
        for each in described:
            order = np.argsort(-each.example(without=groups).features.scores(model), kind="stable")
            yield f"default without {' and '.join(groups)}", each.topic, [each.nct_ids[place] for place in order]


def scored(row: str, ranking: dict[Topic, Sequence[str]], topics: Sequence[Topic]) -> Scores:
    qrels = {each.patient.id: dict(each.grades) for each in topics}
    return score(row, {each.patient.id: ranking.get(each, []) for each in topics}, qrels)


def run_row(rows: dict[str, Scores], run: str) -> list[object]:
    return [
        run,
        *map(rows[run].mean, MEASURES),
        "{:.3f} to {:.3f}".format(*rows[run].interval(MAIN)),
        p_value(rows, run),
    ]


def p_value(rows: dict[str, Scores], row: str) -> float | str:
    return "" if row == "default" else rows[row].p_value(rows["default"], MAIN)


def print_table(headers: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    for row in (headers, ["---"] * len(headers), *rows):
        print("|", " | ".join(f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row), "|")
    print()


if __name__ == "__main__":
    main()
