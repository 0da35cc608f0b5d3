"""Declare a setting once; its widget, link parameter, argument and reference entry derive from that."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from engine.downloads import Download
from engine.errors import BadSetting
from engine.uploads import Upload, find, is_token

Value = bool | int | float | str


@dataclass(frozen=True, eq=False)
class About:
    """What a person is told about a setting, and which values it takes."""

    title: str
    help: str
    low: float | None = None
    high: float | None = None
    stops: Sequence[float] = ()  # what the slider offers; any value within the bounds is valid
    choices: Mapping[str, str] = field(default_factory=dict)  # stable value -> display label
    labels: Mapping[float, str] = field(default_factory=dict)  # for stops that stand for a word
    or_file: bool = False  # an upload's token is valid too, and so is a path, though never from a link
    accepts: Sequence[str] = ()  # the file endings that the app's uploader takes, such as "csv"

    def allowed(self, kind: object) -> str:
        """The valid values, as words that follow "must be"."""
        if self.choices:
            return f"one of {', '.join(self.choices)}" + (", or a file" if self.or_file else "")
        if kind is bool:
            return "true or false"
        if kind is str:
            return "a file" if self.or_file else "text"
        number = "a whole number" if kind is int else "a number"
        return f"{number} from {as_text(self.low or 0)} to {as_text(self.high or 0)}"

    def admits(self, value: Value) -> bool:
        if isinstance(value, str):
            return self.or_file or not self.choices or value in self.choices
        return self.low is None or self.high is None or self.low <= value <= self.high


class Settings(BaseModel):
    """Everything that decides a result. A field reads `name: Annotated[type, About(...)] = default`."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    experiment: ClassVar[str]  # the name in the registry

    seed: Annotated[
        int, About("Seed", "Fixes every random choice of the run.", 0, 2**31 - 1, stops=range(10))
    ] = 0

    @classmethod
    def about(cls, name: str) -> About:
        return next(item for item in cls.model_fields[name].metadata if isinstance(item, About))

    @classmethod
    def allowed(cls, name: str) -> str:
        return cls.about(name).allowed(cls.model_fields[name].annotation)

    @classmethod
    def defaults(cls) -> dict[str, Value]:
        return {name: info.default for name, info in cls.model_fields.items()}

    @classmethod
    def parse(cls, values: Mapping[str, Any]) -> Self:
        """Settings from text or Python values. Raises BadSetting for the first that cannot be used."""
        for name in values:
            if name not in cls.model_fields:
                raise BadSetting(name, f"not a setting of {cls.experiment}.{hint(name, cls.model_fields)}")
        try:
            return cls(**{name: str(v) if isinstance(v, Path) else v for name, v in values.items()})
        except ValidationError as error:
            name = str(error.errors()[0]["loc"][0])
            raise cls._refusal(name, values[name]) from None

    @classmethod
    def _refusal(cls, name: str, value: object) -> BadSetting:
        return BadSetting(name, f"must be {cls.allowed(name)}, not {quoted(value)}.")

    def model_post_init(self, _: Any, /) -> None:
        for name, value in self:
            if not self.about(name).admits(value):
                raise self._refusal(name, value)
        self.check()

    def but(self, **changes: Value) -> Self:
        """A validated copy with some settings changed."""
        return self.parse(self.model_dump() | changes)

    def check(self) -> None:
        """Raise BadSetting, naming the setting to change, for a combination that makes no sense."""

    def unused(self) -> set[str]:
        """Settings with no effect given the others: the app hides them and the cache ignores them."""
        return set()

    def without_widget(self) -> set[str]:
        """Settings that a person makes in another way, such as by clicking on a picture."""
        return set()

    def offers(self) -> Mapping[str, Mapping[Any, str]]:
        """Widget options (value -> label) that depend on other settings, by setting name."""
        return {}

    def options(self, name: str) -> Mapping[Any, str]:
        """What the setting's widget offers, by value. Empty for free text."""
        about, kind = self.about(name), type(self).model_fields[name].annotation
        if kind is bool:
            return {False: "Off", True: "On"}
        stops = {stop: about.labels.get(stop, f"{stop:g}") for stop in about.stops}
        return self.offers().get(name) or about.choices or stops

    def label(self, name: str) -> str:
        """The setting's value as a person reads it."""
        value = getattr(self, name)
        if name in self.uploads():
            return self.uploads()[name].name
        return self.options(name).get(value) or as_text(value) or "empty"

    def outdated_by(self, name: str) -> set[str]:
        """The settings that go back to their defaults when a widget changes this one."""
        return set()

    def adopting(self, name: str, token: str) -> Self:
        """These settings with a fresh upload as `name`. Raises LearnscopeError if the file is of no use."""
        return self.but(**{name: token})

    def notes(self) -> Sequence[str]:
        """What was left out of a person's own data, or changed in it."""
        return []

    def covers(self, other: Self) -> bool:
        """Whether this run's result holds all that the other's would."""
        return self == other

    def cost(self) -> float:
        """Roughly how many seconds of one core the run takes. The queue and the app's limit go by it."""
        return 1.0

    def private(self) -> bool:
        """Whether the result holds a viewer's own text or data, and so must stay off the disk."""
        return False

    def downloads(self) -> Sequence[Download]:
        """The optional data and models that the run needs."""
        return []

    def missing(self) -> list[Download]:
        return [download for download in self.downloads() if not download.present()]

    def without_downloads(self) -> Self:
        """The nearest settings that need nothing which is missing."""
        for name, default in self.defaults().items():
            with suppress(BadSetting):
                if len((nearer := self.but(**{name: default})).missing()) < len(self.missing()):
                    return nearer.without_downloads()
        return type(self)() if self.missing() else self

    def files(self) -> dict[str, Path]:
        """The files and folders that the settings name."""
        return {name: Path(value) for name, value in self._own().items() if not is_token(value)}

    def uploads(self) -> dict[str, Upload]:
        return {name: find(value) for name, value in self._own().items() if is_token(value)}

    def _own(self) -> dict[str, str]:
        return {
            name: value
            for name, value in self
            if self.about(name).or_file and value and value not in self.about(name).choices
        }


def as_text(value: Value) -> str:
    """A value as links and the command line spell it. Parsing the text gives the same value back."""
    if isinstance(value, bool):
        return str(value).lower()
    return repr(float(value)).removesuffix(".0") if isinstance(value, float) else str(value)


def quoted(value: object, limit: int = 40) -> str:
    """A person's value for an error message, cut short if it is long."""
    text = as_text(value) if isinstance(value, Value) else str(value)
    return f"'{text[:limit]}…'" if len(text) > limit else f"'{text}'"


def hint(word: str, known: Mapping[str, Any]) -> str:
    """A sentence, with a leading space, that points from a mistyped name to the known ones."""
    close = get_close_matches(word, known, n=1)
    return f" Did you mean {close[0]}?" if close else f" Choose from: {', '.join(known)}."
