"""Keyword arguments as messages, and messages as plain values."""

import pathlib
from collections.abc import Iterator, Mapping
from typing import Any

from google.protobuf.message import Message

from scorenet._columns import spelled
from scorenet._errors import InvalidInput
from scorenet.v1.scorenet_pb2 import EncoderFile, TrainRequest

PIECE_BYTES = 1 << 20
_ENCODER_FILES = ["config.json", "tokenizer.json", "vocab.txt", "tokenizer_config.json", "model.safetensors"]


def _field_value(field: Any, value: Any) -> Any:
    if field.message_type is not None and field.message_type.GetOptions().map_entry:
        entry = field.message_type.fields_by_name["value"]
        return {spelled(key): _field_value(entry, each) for key, each in value.items()}
    if hasattr(value, "to_dict") and field.message_type is not None:
        value = value.to_dict("records")
    if field.is_repeated:
        return [_single_value(field, each) for each in ([value] if isinstance(value, str | int) else value)]
    return _single_value(field, value)


def _single_value(field: Any, value: Any) -> Any:
    if field.enum_type is not None and isinstance(value, str):
        return value.upper().replace("-", "_")
    if field.message_type is not None and not isinstance(value, Message):
        # A message that only wraps a list, such as Layers, may be given as that list.
        members = value if isinstance(value, Mapping) else {field.message_type.fields[0].name: value}
        return _arguments(field.message_type, members)
    return spelled(value) if field.type == field.TYPE_STRING else value


def _arguments(descriptor: Any, values: Mapping[str, Any]) -> dict[str, Any]:
    for name in values.keys() - descriptor.fields_by_name.keys():
        raise InvalidInput(f'"{name}" is not one of {", ".join(descriptor.fields_by_name)}')
    fields = descriptor.fields_by_name
    return {name: _field_value(fields[name], value) for name, value in values.items() if value is not None}


def serialised(message: Any, **values: Any) -> bytes:
    """Of that class. Text may be given as any value, an enum in any case, and a list as its only item."""
    try:
        return bytes(message(**_arguments(message.DESCRIPTOR, values)).SerializeToString())
    except (TypeError, ValueError, AttributeError) as error:
        raise InvalidInput(f"a setting has a value that it cannot take: {error}") from None


def plain(value: Any) -> Any:
    """A message as a dictionary, with enums by name, and None for what is absent."""
    if not isinstance(value, Message):
        return value
    if hasattr(value, "ToJsonString"):
        return value.ToJsonString()
    members: dict[str, Any] = {}
    for field in value.DESCRIPTOR.fields:
        member = getattr(value, field.name)
        if field.has_presence and not value.HasField(field.name):
            member = None
        elif isinstance(member, Mapping):
            member = {key: plain(each) for key, each in member.items()}
        elif field.is_repeated:
            member = [plain(each) for each in member]
        elif field.enum_type is not None:
            member = field.enum_type.values_by_number[member].name
        members[field.name] = plain(member)
    return members


def encoder_folder(encoder: str | pathlib.Path) -> pathlib.Path:
    """The folder itself, or where the Hugging Face Hub's encoder of that name has been downloaded to."""
    if pathlib.Path(encoder).is_dir():
        return pathlib.Path(encoder).resolve()
    from huggingface_hub import snapshot_download

    return pathlib.Path(snapshot_download(str(encoder), allow_patterns=_ENCODER_FILES))


def encoder_requests(folder: pathlib.Path) -> Iterator[bytes]:
    # The server says which of the files it cannot do without.
    for path in filter(pathlib.Path.exists, (folder / name for name in _ENCODER_FILES)):
        with path.open("rb") as file:
            while piece := file.read(PIECE_BYTES):
                yield TrainRequest(encoder_file=EncoderFile(name=path.name, data=piece)).SerializeToString()
