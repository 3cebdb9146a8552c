"""Lets a job that works from one options record take that record's fields as its arguments."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any, Concatenate, ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")
S = TypeVar("S")
R = TypeVar("R")


def takes_fields_of(
    record: Callable[P, T],
) -> Callable[[Callable[[S, T], R]], Callable[Concatenate[S, P], R]]:
    """Turn `job(subject, options)` into `job(subject, ...)`, for callers and type checkers."""

    def decorate(job: Callable[[S, T], R]) -> Callable[..., R]:
        own = inspect.signature(job)
        subject, _ = own.parameters.values()
        public = own.replace(parameters=[subject, *inspect.signature(record).parameters.values()])
        build: Callable[..., T] = record

        @wraps(job)
        def run(*arguments: Any, **keywords: Any) -> R:
            given = public.bind(*arguments, **keywords).arguments
            return job(given.pop(subject.name), build(**given))

        vars(run)["__signature__"] = public
        return run

    return decorate
