"""Lets a job that works from one options record take that record's fields as its arguments."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any, Concatenate, ParamSpec, TypeVar

Fields = ParamSpec("Fields")
Record = TypeVar("Record")
Subject = TypeVar("Subject")
Result = TypeVar("Result")


def takes_fields_of(
    record: Callable[Fields, Record],
) -> Callable[
    [Callable[[Subject, Record], Result]], Callable[Concatenate[Subject, Fields], Result]
]:
    """Turn `job(subject, options)` into `job(subject, ...)`, for callers and type checkers."""

    def decorate(job: Callable[[Subject, Record], Result]) -> Callable[..., Result]:
        own = inspect.signature(job)
        subject, _ = own.parameters.values()
        public = own.replace(parameters=[subject, *inspect.signature(record).parameters.values()])
        build: Callable[..., Record] = record

        @wraps(job)
        def run(*arguments: Any, **keywords: Any) -> Result:
            given = public.bind(*arguments, **keywords).arguments
            return job(given.pop(subject.name), build(**given))

        vars(run)["__signature__"] = public
        return run

    return decorate
