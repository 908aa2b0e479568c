"""Faults of GPUs: silent, gone, or without a driver."""

from __future__ import annotations

from ..._history.hardware import missing_gpus
from ..._model.facts import Gpu
from ..survey import Survey
from .sightings import Sighting

# nouveau takes an NVIDIA GPU whose own driver has failed to build.
NO_DRIVER: dict[str | None, str] = {"": "", "nouveau": ": it is bound to nouveau, on which no job can run"}


def unresponsive_gpus(survey: Survey) -> list[Sighting]:
    return [_on_gpu(gpu, ": it has fallen off the PCI bus") for gpu in survey.own_gpus if gpu["reads_all_ones"]]


def too_few_gpus(survey: Survey) -> list[Sighting]:
    listed = survey.facts["gpus"]
    gone = [] if listed is None else [known.address for known in missing_gpus(survey.had_gpus, listed)]
    if not gone:
        return []
    detail = f"{len(survey.had_gpus) - len(gone)} of {len(survey.had_gpus)} GPUs. Gone: {', '.join(gone)}"
    return [Sighting(gone[0], detail).with_way_out()]


def has_unlisted_gpus(survey: Survey) -> bool:
    return survey.facts["gpus"] is None


def gpus_without_driver(survey: Survey) -> list[Sighting]:
    return [_on_gpu(gpu, NO_DRIVER[name]) for gpu in survey.own_gpus if (name := gpu["driver_name"]) in NO_DRIVER]


def has_unread_driver(survey: Survey) -> bool:
    return any(gpu["driver_name"] is None for gpu in survey.own_gpus)


def _on_gpu(gpu: Gpu, what: str = "") -> Sighting:
    return Sighting(gpu["pci_address"], f"GPU {gpu['pci_address']}, {gpu['model']}{what}")
