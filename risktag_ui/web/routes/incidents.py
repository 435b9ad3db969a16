"""The list of incidents, and downloads."""

from math import ceil
from pathlib import Path
from shutil import rmtree
from tempfile import mkdtemp
from typing import Annotated, Literal

from fastapi import APIRouter, HTTPException, Query, Request, Response
from fastapi.responses import FileResponse
from pydantic import BaseModel, Field
from starlette.background import BackgroundTask

from risktag.files.results import write_results
from risktag.messages import Decider, Status
from risktag.taxonomy import Taxonomy
from risktag_ui.web.index import Filter
from risktag_ui.web.registers.file import FileRegister
from risktag_ui.web.rendering import page
from risktag_ui.web.routes.lookup import category_with_code, register_of
from risktag_ui.web.site import CurrentSite
from risktag_ui.web.wording import OUTSIDE_THE_TREE
from stream_app.tools.results import DECISION_COLUMNS

PAGE_ROWS = 50

router = APIRouter()


class Selection(BaseModel):
    q: str = Field("", max_length=200)
    category: str = ""
    exact: bool = False  # Leaves out the categories below.
    status: Status | Literal[""] = ""
    decided_by: Decider | Literal[""] = ""
    sort: Literal["", "doubt", "amount"] = ""
    page: int = Field(1, ge=1)

    def filter(self, taxonomy: Taxonomy) -> Filter:
        categories = [index for index, outside in OUTSIDE_THE_TREE.items() if outside.code == self.category] or None
        if self.category and not categories:
            chosen = category_with_code(taxonomy, self.category)
            categories = [chosen] if self.exact else [i for i, path in enumerate(taxonomy.lineages) if chosen in path]
        return Filter(self.q, categories, self.status, self.decided_by)


@router.get("/incidents")
def incidents(request: Request, site: CurrentSite, selection: Annotated[Selection, Query()]) -> Response:
    if site.register is None:
        return page(request, "no_incidents.html", section="incidents")
    index, wanted = site.register.index, selection.filter(site.classifier.model.taxonomy)
    count = index.count(wanted)
    pages = max(1, ceil(count / PAGE_ROWS))
    number = min(selection.page, pages)
    return page(
        request,
        "incidents.html",
        rows=index.page(wanted, selection.sort, (number - 1) * PAGE_ROWS, PAGE_ROWS),
        count=count,
        number=number,
        pages=pages,
        selection=selection,
        has_answers=isinstance(site.register, FileRegister) and bool(site.register.answers_file.answers),
        query=selection.model_dump(exclude={"page"}),
    )


@router.get("/results.{ending}")
def results(
    site: CurrentSite, ending: Literal["csv", "xlsx", "jsonl"], selection: Annotated[Selection, Query()]
) -> Response:
    """The selected results with their corrections, in the formats of `risktag classify`."""
    taxonomy = site.classifier.model.taxonomy
    index = register_of(site).index
    selected = (row.result for row in index.all_rows(selection.filter(taxonomy), selection.sort))
    path = Path(mkdtemp(prefix="risktag-"), f"results.{ending}")
    try:
        write_results(
            path, selected, taxonomy.depth, list(index.kept), computed=DECISION_COLUMNS, also=list(index.dimensions)
        )
    except BaseException:
        rmtree(path.parent)
        raise
    return FileResponse(path, filename=path.name, background=BackgroundTask(rmtree, path.parent))


@router.get("/answers.csv")
def answers(site: CurrentSite) -> Response:
    register = register_of(site)
    if not isinstance(register, FileRegister):
        raise HTTPException(404, "In live mode the answers are corrections in Kafka. Download the results instead.")
    if not register.answers_file.answers:
        raise HTTPException(404, "No incident has been answered yet.")
    headers = {"Content-Disposition": 'attachment; filename="answers.csv"'}
    # Read at once, since the next answer replaces the file.
    return Response(register.answers_file.path.read_bytes(), media_type="text/csv", headers=headers)
