"""What this page's views share."""

from app.lessons.scene import Scene
from engine.continual.experiments.piggyback import PiggybackResult, PiggybackSettings

PiggybackScene = Scene[PiggybackSettings, PiggybackResult]


def runs(settings: PiggybackSettings) -> dict[str, PiggybackSettings]:
    """Only the view that shows the slower rivals waits for them."""
    return {"this": settings.but(rivals=False)}


HIDES = ("rivals",)
