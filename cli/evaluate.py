"""ctdb eval"""

import sys
from pathlib import Path

import click

from ctdb.matching.options import RUNS, Options

from . import options as shared


@click.command("eval")
@click.argument("topics")
@click.argument("qrels", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option(
    "--run", "runs", type=click.Choice([*RUNS, "all"]), multiple=True, help="Repeat for several. [default: default]"
)
@shared.exclusion_depth_option
@shared.format_option("table", "csv", "json")
@shared.database_option
def command(topics: str, qrels: Path, runs: tuple[str, ...], exclusion_depth: int, format: str) -> None:
    """Score runs on judged topics, over trials of every status.

    The interval and the p-value are for nDCG@10; p compares each run with the first. `--run all` includes the
    dense run once `ctdb embed` has run.
    """
    from ctdb.matching.evaluation import DEPTH, score
    from ctdb.matching.matcher import Matcher
    from ctdb.neural.choice import reading_like_trials
    from ctdb.neural.embeddings import stored_model
    from ctdb.reports.scores import write_scores

    scores = []
    with Matcher(shared.open_database()) as matcher:
        with reading_like_trials(matcher):
            patients, judged = shared.judged_topics(topics, qrels)
        if "all" in runs:
            with matcher.reading() as connection:
                has_dense = "dense" in runs or stored_model(connection) is not None
            runs = tuple(run for run in RUNS if run != "dense" or has_dense)
        for run in dict.fromkeys(runs or ["default"]):
            shared.warn(f"Running {run} on {len(patients)} topics")
            options = Options(run, DEPTH, statuses=None, exclusion_depth=exclusion_depth)
            ranking = {each.id: [hit.nct_id for hit in matcher.rank(each, options)] for each in patients}
            scores.append(score(run, ranking, judged))
    write_scores(sys.stdout, format, scores)
