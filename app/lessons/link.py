"""A page's whole state is its link. This reads one, and says what in it could not be used."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeVar

from app.figures.panel import Panel
from app.lessons.lesson import Guide, Lesson, View
from app.lessons.scene import Scene
from engine.errors import BadSetting
from engine.experiment import Result
from engine.settings import Settings, as_text, hint, quoted
from engine.uploads import is_token

Params = dict[str, str]
Named = TypeVar("Named", View, Guide)

RESERVED = ("view", "step", "guide", "prediction")


@dataclass(frozen=True)
class Drawing:
    scene: Scene
    panels: Sequence[Panel]
    step: int | None
    notices: list[str]


@dataclass(frozen=True)
class Link:
    lesson: Lesson
    settings: Settings
    view: View
    guide: Guide | None
    prediction: int | None
    rest: Params  # view controls and the step, which only a finished result can judge
    notices: list[str] = field(default_factory=list)
    pinned: Settings | None = None

    def with_settings(self, settings: Settings) -> "Link":
        """The same view of another run, where the last one's controls and guide may not apply."""
        return replace(self, settings=settings, guide=None, prediction=None, rest={})

    def runs(self) -> dict[str, Settings]:
        return {
            **self.view.runs(self.settings),
            **(self.guide.also_runs(self.settings) if self.guide else {}),
        }

    def draw(self, results: Mapping[str, Result]) -> Drawing:
        own = {label: results[label] for label in self.view.runs(self.settings) if label in results}
        scene = Scene(self.settings, own, self.rest)
        panels = self.view.draw(scene)
        player: Scene = Scene(self.settings, {}, self.rest)
        if steps := next((len(panel.steps) for panel in panels if panel.steps), 0):
            player.slider("step", "Step", range(steps), steps - 1)
        step = int(self.rest["step"]) if steps and "step" in self.rest and not player.notices else None
        known = self.settings.defaults() | scene.controls | player.controls | {"view": ""}
        unknown = [
            f"{quoted(name)} is not a setting of this view.{hint(name, known)}"
            for name in self.rest
            if name not in known
        ]
        return Drawing(scene, panels, step, [*scene.notices, *player.notices, *unknown])

    def params(self, drawing: Drawing | None = None) -> Params:
        """The shortest link to what is shown. Until there is a drawing, view controls pass unjudged."""
        defaults = self.lesson.defaults()
        params = {name: as_text(value) for name, value in self.settings if value != defaults[name]}
        if self.view is not self.lesson.views[0]:
            params["view"] = self.view.name
        if self.guide:
            params["guide"] = self.guide.name
        if self.prediction is not None:
            params["prediction"] = str(self.prediction)
        if drawing is None:
            return params | self.rest
        params |= {c.name: as_text(c.value) for c in drawing.scene.controls.values() if c.value != c.default}
        return params if drawing.step is None else params | {"step": str(drawing.step)}


def read(lesson: Lesson, params: Mapping[str, str], uploads: Container[str] = ()) -> Link:
    """`uploads` has the tokens of this viewer's own files; a link may name no other."""
    notices: list[str] = []
    guide = _named("guide", lesson.guides, params, notices)
    if guide:
        set_up = guide_params(guide)
        if any(params[name] != set_up.get(name) for name in params.keys() & _decisive(lesson, guide)):
            guide = None  # the link has moved on from the experiment, so its verdict would not apply
        else:
            params = set_up | dict(params)
    view = _named("view", lesson.views, params, notices) or lesson.views[0]
    fields = lesson.settings.model_fields
    given = {name: v for name, v in params.items() if name in fields}
    settings = _settings(lesson, _without_files(lesson, given, uploads, notices), notices)
    predictions = {str(index): index for index in range(len(guide.predictions))} if guide else {}
    rest = {
        name: v for name, v in params.items() if name == "step" or not (name in fields or name in RESERVED)
    }
    return Link(lesson, settings, view, guide, predictions.get(params.get("prediction", "")), rest, notices)


def guide_params(guide: Guide) -> Params:
    return {name: as_text(value) for name, value in guide.link.items()} | {"guide": guide.name}


def _decisive(lesson: Lesson, guide: Guide) -> set[str]:
    """The parameters that a guide's outcome rests on. It should hold for any seed."""
    return {*lesson.settings.model_fields, *guide.link, "view"} - {"seed", "step"}


def _named(name: str, items: Sequence[Named], params: Mapping[str, str], notices: list[str]) -> Named | None:
    by_name = {item.name: item for item in items}
    if name in params and params[name] not in by_name:
        notices.append(f"{name}: must be one of {', '.join(by_name)}, not {quoted(params[name])}.")
    return by_name.get(params.get(name, ""))


def _without_files(lesson: Lesson, given: Params, uploads: Container[str], notices: list[str]) -> Params:
    kept = {}
    for name, value in given.items():
        about = lesson.settings.about(name)
        if not about.or_file or value in (about.choices or [""]) or value in uploads:
            kept[name] = value
        elif is_token(value):
            notices.append(
                f"{name}: an upload lasts only while its browser tab stays on Learnscope, and this tab does "
                "not have it. Upload the file again. Using the default."
            )
        else:
            choose = f"must be one of {', '.join(about.choices)}; " if about.choices else ""
            notices.append(
                f"{name}: {choose}a link cannot name a file such as {quoted(value)}. Using the default."
            )
    return kept


def _settings(lesson: Lesson, given: Params, notices: list[str]) -> Settings:
    """Drops bad values one by one, keeping the good ones."""
    while True:
        try:
            return lesson.settings.parse({**lesson.opens_with, **given})
        except BadSetting as error:
            # A default can be at odds with another value, which then has to go.
            dropped = error.name if error.name in given else list(given)[-1]
            notices.append(f"{error} Using the default{'' if dropped == error.name else f' for {dropped}'}.")
            del given[dropped]
