"""Call a step, which is the function behind a rule."""

import inspect
from collections.abc import Callable

from pydantic import validate_call

from namesake.settings import StepArguments


def call_step(step: Callable[..., None], /, **arguments: object) -> None:
    """Call the step with its rule's named inputs, outputs and settings, checked against its types.

    A parameter whose type is a `StepArguments` gets the arguments that its fields name. Snakemake
    records only the flat arguments, so a step can regroup them and no job reruns.
    """
    parameters = inspect.signature(step).parameters
    records = {
        name: {key: arguments[key] for key in each.annotation.model_fields if key in arguments}
        for name, each in parameters.items()
        if inspect.isclass(each.annotation) and issubclass(each.annotation, StepArguments)
    }
    only_in_records = {key for record in records.values() for key in record} - parameters.keys()
    others = {key: value for key, value in arguments.items() if key not in only_in_records}
    validate_call(step)(**others | records)
