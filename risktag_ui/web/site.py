"""Everything that depends on the model, so that a reload replaces it all at once."""

from dataclasses import dataclass
from typing import Annotated, Self

from fastapi import Depends, Request

from risktag_ui.web.classifier import Classifier
from risktag_ui.web.registers.base import Register
from risktag_ui.web.registers.file import FileRegister
from risktag_ui.web.registers.live import LiveRegister
from risktag_ui.web.reviewing import Reviewing
from risktag_ui.web.settings import FileSource, Settings


@dataclass(frozen=True)
class Site:
    settings: Settings
    classifier: Classifier
    register: Register | None
    reviewing: Reviewing | None

    @classmethod
    def load(cls, settings: Settings) -> Self:
        classifier = Classifier(settings)
        register: Register | None = None
        if isinstance(settings.source, FileSource):
            register = FileRegister(settings.source, settings, classifier)
        elif settings.source:
            register = LiveRegister(settings.source, settings, classifier.model)
        return cls(settings, classifier, register, Reviewing(register, classifier.model) if register else None)

    def close(self) -> None:
        if self.register:
            self.register.close()


def _refreshed_site(request: Request) -> Site:
    site: Site = request.app.state.site
    request.state.site = site
    request.state.problem = site.register.refresh() if site.register else None
    return site


CurrentSite = Annotated[Site, Depends(_refreshed_site)]  # A request finishes with the model that it started with.
