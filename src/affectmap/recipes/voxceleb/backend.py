"""Scoring the trials with Kaldi's LDA and PLDA."""

from collections.abc import Sequence
from pathlib import Path

from affectmap.files import digest, write_text
from affectmap.jobs.runner import Jobs
from affectmap.kaldi.tables import write_speakers, write_table
from affectmap.recipes.voxceleb.tasks import run_tasks
from affectmap.recipes.voxceleb.trials import Trial


def score_trials(
    jobs: Jobs, vectors: dict[str, str], training_speaker_of: dict[str, str], trials: Sequence[Trial], lda_size: int
) -> Path:
    """The folder with mean.vec, transform.mat, plda and the scores."""

    def write_inputs(job: Path, _: object) -> None:
        write_table(job / "train.scp", {key: vectors[key] for key in training_speaker_of})
        write_table(job / "test.scp", {key: vectors[key] for trial in trials for key in (trial.first, trial.second)})
        write_speakers(job, training_speaker_of)
        write_text(job / "trials", "".join(f"{trial.first} {trial.second}\n" for trial in trials))

    # The means of n speakers span only n − 1 directions.
    size = min(lda_size, len(set(training_speaker_of.values())) - 1)
    task = {"lda_size": size, "made_from": digest(vectors, training_speaker_of, trials)}
    return jobs.work / run_tasks(jobs, "score_trials", [task], write_inputs=write_inputs, memory_gb=8)[0]
