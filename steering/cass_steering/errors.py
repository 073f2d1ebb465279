"""The one error that a caller is expected to show."""


class ModelError(Exception):
    """A model, prompt or profile cannot be used. The message is one line, with the cause and the fix."""


def first_line(error: BaseException) -> str:
    """Another library's error, short enough to quote."""
    return (str(error).strip() or type(error).__name__).splitlines()[0][:200].rstrip(".")
