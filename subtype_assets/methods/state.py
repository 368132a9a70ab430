"""What is learned from data, as plain arrays that can be stored without pickle."""

import base64
import dataclasses
from typing import Any, ClassVar, Self

import numpy as np

from subtype_assets.errors import InputError


class Fitted:
    """Base of the frozen dataclasses that hold learned state.

    Fields are arrays, numbers, text, None, other `Fitted` objects, or lists and text-keyed dicts
    of these. Class and field names are part of the stored format.
    """

    _kinds: ClassVar[dict[str, type["Fitted"]]] = {}

    def __init_subclass__(cls) -> None:
        Fitted._kinds[cls.__name__] = cls

    def to_state(self) -> dict[str, Any]:
        """This object as data that `json.dumps` accepts."""
        return _encode(self)

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        """The object that gave `state`. Only imported `Fitted` classes can be built."""
        fitted = _decode(state)
        if not isinstance(fitted, cls):
            raise InputError(f"The stored model is not a {cls.__name__}.")
        return fitted


def _encode(value: Any) -> Any:
    if isinstance(value, Fitted) and dataclasses.is_dataclass(value):
        fields = {f.name: _encode(getattr(value, f.name)) for f in dataclasses.fields(value)}
        return {"kind": type(value).__name__, "fields": fields}
    if isinstance(value, np.ndarray):
        if value.dtype.kind in "UO":
            return {"kind": "texts", "values": value.tolist()}
        return {
            "kind": "array",
            "dtype": value.dtype.str,
            "shape": list(value.shape),
            "base64": base64.b64encode(value.tobytes()).decode(),
        }
    if isinstance(value, dict):
        return {"kind": "dict", "items": [[key, _encode(item)] for key, item in value.items()]}
    if isinstance(value, list | tuple):
        return [_encode(item) for item in value]
    return value.item() if isinstance(value, np.generic) else value


def _decode(state: Any) -> Any:
    if isinstance(state, list):
        return [_decode(item) for item in state]
    if not isinstance(state, dict):
        return state
    match state["kind"]:
        case "texts":
            return np.array(state["values"], dtype=np.str_)
        case "array":
            raw = bytearray(base64.b64decode(state["base64"]))
            return np.frombuffer(raw, dtype=state["dtype"]).reshape(state["shape"])
        case "dict":
            return {key: _decode(item) for key, item in state["items"]}
        case kind if kind in Fitted._kinds:
            return Fitted._kinds[kind](**{k: _decode(v) for k, v in state["fields"].items()})
        case kind:
            raise InputError(f'The model holds an unknown part, "{kind}". Upgrade subtype-assets.')
