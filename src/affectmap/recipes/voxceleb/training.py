"""Parallel nnet3 training with model averaging. Every job is stored, so a rerun resumes where it stopped."""

import math
import re
from contextlib import suppress
from functools import cache
from pathlib import Path

from affectmap.errors import AffectmapError, say
from affectmap.files import digest, write_text
from affectmap.jobs.runner import Jobs, NotComputed
from affectmap.recipes.voxceleb.device import USE_GPU, Workload, find_device, forecast
from affectmap.recipes.voxceleb.examples import Archives
from affectmap.recipes.voxceleb.schedule import iterations
from affectmap.recipes.voxceleb.tasks import Task, run_tasks

WORST_OBJECTIVE_GAP = 1.0  # a job further than this behind the best has diverged


def _logged(log: Path, measure: str) -> float:
    found = re.search(rf"Overall {measure} for 'output' is (\S+)", log.read_text(errors="replace"))
    if not found or not math.isfinite(float(found[1])):
        raise AffectmapError(f"{log} gives no finite {measure}. Lower training.initial_rate with --config.")
    return float(found[1])


def train_network(jobs: Jobs, archives: Archives, workload: Workload, seed: int) -> tuple[Path, list[dict[str, float]]]:
    """The final model, and each iteration's fit to training and held-out examples."""
    config, settings = workload.config, workload.settings["training"]
    plan = iterations(len(archives.training), settings)
    curves: list[dict[str, float]] = []

    @cache
    def has_gpu() -> bool:
        device = find_device(jobs, workload, afresh=True)
        say(forecast(jobs, device, workload, plan[len(curves) :]))
        return device.is_gpu

    def on_any_device(name: str, tasks: list[Task]) -> list[Path]:
        """What either device has finished is kept, so that training can move to a GPU halfway."""
        for use_gpu in USE_GPU.values():
            with suppress(NotComputed):
                return run_tasks(jobs, name, [task | {"use_gpu": use_gpu} for task in tasks], run=False)
        return run_tasks(jobs, name, [task | {"use_gpu": USE_GPU[has_gpu()]} for task in tasks], gpu=has_gpu())

    start = {"seed": seed % 2**31, "config": digest(config)}
    (folder,) = run_tasks(jobs, "init", [start], write_inputs=lambda job, _: write_text(job / "nnet.config", config))
    models = [folder / "model.raw"]
    for index, iteration in enumerate(plan):
        # From random weights the jobs drift too far apart to average, so the first steps are small and one job wins.
        first = index == 0
        shared = {
            "model": models[-1],
            "rate": iteration.rate,
            "shrink": iteration.shrink,
            "seed": (seed + index) % 2**31,
            "minibatch": max(settings["minibatch"] // 2, 1) if first else settings["minibatch"],
            "max_param_change": settings["max_param_change"] / (math.sqrt(2) if first else 1),
            "l2_factor": 1 / len(iteration.archives),
            "momentum": settings["momentum"],
            "shuffle_buffer": settings["shuffle_buffer"],
        }
        tasks = [shared | {"egs": archives.training[number]} for number in iteration.archives]
        objectives = {
            folder / "model.raw": _logged(jobs.work / folder / "train.log", "average objective function")
            for folder in on_any_device("train", tasks)
        }
        floor = max(objectives.values()) - (0 if first else WORST_OBJECTIVE_GAP)
        average = {
            "models": [model for model, objective in objectives.items() if objective >= floor],
            "training_egs": archives.training_sample,
            "held_out_egs": archives.held_out,
        }
        (folder,) = run_tasks(jobs, "average", [average])
        models.append(folder / "model.raw")
        fit = {
            f"{name}_{measure.replace('-', '_')}": _logged(jobs.work / folder / f"{name}.log", measure)
            for name in ("training", "held_out")
            for measure in ("log-likelihood", "accuracy")
        }
        curves.append({"iteration": index + 1, "jobs": len(tasks), "learning_rate": iteration.rate} | fit)
        say(f"  iteration {index + 1} of {len(plan)}: held-out accuracy {fit['held_out_accuracy']:.3f}")
    newest = models[::-1][: max(min(settings["models_to_combine"], len(plan) // 2), 1)]
    (folder,) = on_any_device("combine", [{"models": newest, "egs": archives.training_sample}])
    return folder / "final.raw", curves
