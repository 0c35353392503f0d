"""The stages of the lui recipe that are its own. Its embeddings come from steps/."""

from pathlib import Path

from affectmap.errors import say
from affectmap.extraction.vectors import SCP
from affectmap.kaldi.tables import write_table
from affectmap.recipes.data import Needs, prepare_data
from affectmap.recipes.experiment import Experiment
from affectmap.recipes.lui.measuring import AS_SET, lfpc_locations, variants
from affectmap.recipes.stamps import Stamp
from affectmap.recipes.vectors import use_vectors
from affectmap.store import lists_only_stored


def data(experiment: Experiment) -> None:
    """Write data/<corpus>."""
    prepare_data(experiment, Needs.of(experiment))


def features(experiment: Experiment) -> None:
    """Write EXP/features/<corpus>/lfpc.scp, and store the measures under each other choice."""
    with experiment.owned.publishing("features", expendable=lists_only_stored) as out:
        for name, settings in variants(experiment):
            locations = lfpc_locations(experiment, settings, only_main=name != AS_SET)
            for corpus, table in locations.items() if name == AS_SET else ():
                write_table(out / "features" / corpus / "lfpc.scp", table)


def classify(experiment: Experiment) -> None:
    """Write every table of numbers in EXP/results, from the measures and EXP/xvectors."""
    vectors = experiment.folder / "xvectors"
    use_vectors(experiment, {name: (Path(each), vectors / name / SCP) for name, each in experiment.data.items()})
    experiment.save()
    if (stamp := Stamp(experiment, "classify")).is_due():
        from affectmap.recipes.lui.tables import write_tables

        with stamp.publishing() as out:
            write_tables(experiment, out)


def report(experiment: Experiment) -> None:
    """Write the figures, RESULTS.md and report.html."""
    if (stamp := Stamp(experiment, "report", after=("classify",), also=experiment.settings["report"])).is_due():
        from affectmap.recipes.lui.report import report

        with stamp.publishing() as out:
            report(experiment, out / "results")
        say(f"  see {experiment.results / 'report.html'}")
