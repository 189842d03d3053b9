"""What a call raises."""

import grpc


class ScorenetError(Exception):
    """A call failed. The message says what to change."""

    #: gRPC's name for the failure, if the server or the connection reported it.
    code: str | None = None


class InvalidInput(ScorenetError, ValueError):
    """The rows or the settings are wrong."""


class NotFound(ScorenetError, LookupError):
    """There is no such model, version or alias."""


class AccessDenied(ScorenetError):
    """The token or certificate is missing, wrong or may only predict."""


class Conflict(ScorenetError):
    """The model's state does not allow the change."""


class LimitExceeded(ScorenetError):
    """The request is too large, or the server is overloaded."""


class Unavailable(ScorenetError):
    """No answer came in time, even after retries. A change may or may not have been made."""


class ScorenetWarning(UserWarning):
    """A call succeeded, and there is something to check."""


_CLASSES = {
    "INVALID_ARGUMENT": InvalidInput,
    "NOT_FOUND": NotFound,
    "UNAUTHENTICATED": AccessDenied,
    "PERMISSION_DENIED": AccessDenied,
    "ABORTED": Conflict,
    "FAILED_PRECONDITION": Conflict,
    "RESOURCE_EXHAUSTED": LimitExceeded,
    "UNAVAILABLE": Unavailable,
    "DEADLINE_EXCEEDED": Unavailable,
}


def from_grpc(error: grpc.RpcError) -> ScorenetError:
    code = error.code().name
    own = _CLASSES.get(code, ScorenetError)((error.details() or code).replace("`settings.", "`"))
    own.code = code
    return own
