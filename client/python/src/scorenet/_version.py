"""A version's record, as a notebook shows it."""

import dataclasses
import html

import pandas as pd

from scorenet.v1.settings_pb2 import FieldType
from scorenet.v1.version_pb2 import VersionInfo

_MEASURES = {"roc_auc": "ROC AUC", "log_loss": "log loss", "accuracy": "accuracy"}


@dataclasses.dataclass(frozen=True, repr=False)
class Version:
    #: All of the record, as version.proto describes it.
    info: VersionInfo
    #: For a version that has just been made: why it did not go live, or "".
    held_back: str = ""

    @property
    def number(self) -> int:
        return int(self.info.version)

    @property
    def reference(self) -> str:
        """Such as "loans@3"."""
        return f"{self.info.model}@{self.number}"

    @property
    def live(self) -> bool:
        return "live" in self.info.aliases

    @property
    def measures(self) -> dict[str, float]:
        """On held-out or validation rows."""
        return {name: getattr(self.info.evaluation, name) for name in _MEASURES if getattr(self.info.evaluation, name)}

    @property
    def fields(self) -> pd.DataFrame:
        """The most important first."""
        rows = [
            (f.name, "" if f.left_out else FieldType.Name(f.type).lower(), f.importance, f.missing_rate, f.left_out)
            for f in sorted(self.info.fields, key=lambda f: -f.importance)
        ]
        return pd.DataFrame(rows, columns=["field", "type", "importance", "missing", "left_out"]).set_index("field")

    def _lines(self) -> list[str]:
        state = "is live" if self.live else f"is held back, as {self.held_back}" if self.held_back else "is not live"
        classes = ", ".join(self.info.classes[:10]) + (", ..." if len(self.info.classes) > 10 else "")
        lines = [
            f"{self.reference} {state}",
            f"{self.info.training.rows:,} rows" + (f"; classes {classes}" if classes else ""),
            ", ".join(f"{_MEASURES[name]} {value:.3f}" for name, value in self.measures.items()),
            *self.info.notes,
            *(f"warning: {warning}" for warning in self.info.warnings),
        ]
        return [line for line in lines if line]

    def __repr__(self) -> str:
        return "\n  ".join(self._lines())

    def _repr_html_(self) -> str:
        title, *rest = map(html.escape, self._lines())
        table = self.fields.head(20).to_html(float_format="{:.3f}".format) if self.info.fields else ""
        return f"<p><b>{title}</b><br>{'<br>'.join(rest)}</p>{table}"
