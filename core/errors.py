"""The failures that users are told about, as opposed to bugs."""


class UserError(Exception):
    """Something the user can put right. The message names the cause, in one line."""


EXPECTED_ERRORS = (UserError, OSError, MemoryError)


def explain(error: BaseException) -> str:
    """One plain line for any of EXPECTED_ERRORS."""
    if isinstance(error, MemoryError):
        return "There is not enough memory. Close other programs, or use a smaller image."
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
    return str(error)
