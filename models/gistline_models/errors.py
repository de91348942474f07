"""Failures that the user can put right."""

from pydantic import ValidationError


class GistlineError(Exception):
    """Its message names the cause, and is shown without a traceback."""


def describe(error: ValidationError, most: int = 5) -> str:
    """Names each wrong field without repeating its value, which may be private."""
    problems = []
    for problem in error.errors(include_input=False, include_url=False)[:most]:
        field = ".".join(map(str, problem["loc"]))
        message = problem["msg"].removeprefix("Value error, ")
        problems.append(f"{field}: {message}" if field else message)
    return "; ".join(problems)
