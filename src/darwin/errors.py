"""Errors that the user can act on. The command line prints them without a traceback."""


class DarwinError(Exception):
    """The operation failed."""

    exit_code = 1


class InputError(DarwinError):
    """An argument, a setting or an input file is invalid."""

    exit_code = 2


class ModelError(DarwinError):
    """The model returned no usable reply."""


class ModelUnavailableError(ModelError):
    """A retry cannot succeed: the model is unreachable or rejects the credentials, or the budget is exhausted."""


class PromptTooLongError(ModelError):
    """The prompt does not fit the model's context window. A shorter prompt may succeed."""


class ReplyTooLongError(ModelError):
    """The reply was truncated at the reply allowance."""


class FileChangedError(DarwinError):
    """A file was modified after the change to it was staged."""


class ResourceUnavailableError(DarwinError):
    """A disk is full or a server is down. The operation is valid, and is retried later."""
