"""The routes."""

import asyncio
import importlib.metadata
import secrets
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Any

from fastapi import Depends, FastAPI, HTTPException, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, HTMLResponse, JSONResponse, StreamingResponse
from fastapi.security import HTTPBearer
from jinja2 import Environment, PackageLoader

from cass_agent.profiles import Profiles
from cass_agent.store import RunSummary
from cass_steering import ModelError
from cass_steering.checkpoint import fingerprint
from cass_verify.text import read_text
from cass_verify.verdict import CannotJudge
from cassrtl import places
from cassrtl.web.guard import Guard
from cassrtl.web.jobs import Full, Jobs
from cassrtl.web.shapes import Example, JobView, Submission, Upload

__all__ = ["make_app"]

_EXAMPLES = Path(__file__).parents[1] / "examples"
_PAGES = Environment(loader=PackageLoader("cassrtl.web"), autoescape=True)
_POLICY = (
    "default-src 'none'; style-src 'unsafe-inline'; img-src data:; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; script-src 'nonce-{}'"
)
_AS_TEXT = {"X-Content-Type-Options": "nosniff", "Content-Security-Policy": "sandbox"}
_LISTED = 200
_TICK_SECONDS = 0.3


def make_app(jobs: Jobs, token: str) -> FastAPI:
    app = FastAPI(
        title="cassrtl",
        version=importlib.metadata.version("cassrtl"),
        description="Send the header Authorization: Bearer TOKEN. A refusal gives its reason as detail.",
        dependencies=[Depends(HTTPBearer(auto_error=False))],  # for the schema; `Guard` does the checking
        docs_url=None,  # FastAPI's own pages load their scripts from the network.
        redoc_url=None,
    )
    app.add_middleware(Guard, token=token)
    for kind in (CannotJudge, ModelError, RequestValidationError):
        app.add_exception_handler(kind, _refuse)
    _job_routes(app, jobs)
    _history_routes(app, jobs)

    @app.get("/", include_in_schema=False)
    def page() -> HTMLResponse:
        return _page("page.html", model=jobs.config.model)

    @app.get("/docs", include_in_schema=False)
    def docs() -> HTMLResponse:
        return _page("docs.html", api=app.openapi())

    return app


def _page(name: str, **values: object) -> HTMLResponse:
    nonce = secrets.token_urlsafe()
    headers = {"Content-Security-Policy": _POLICY.format(nonce), "Referrer-Policy": "no-referrer"}
    return HTMLResponse(_PAGES.get_template(name).render(nonce=nonce, **values), headers=headers)


def _refuse(_request: Request, error: Exception) -> JSONResponse:
    detail = str(error)
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        detail = f"{'.'.join(map(str, first['loc'][1:])) or 'the body'}: {first['msg']}"
    return JSONResponse({"detail": detail.encode(errors="replace").decode()}, 422)


def _download(path: Path) -> FileResponse:
    return FileResponse(path, media_type="text/plain", filename=path.name, headers=_AS_TEXT)


def _job_routes(app: FastAPI, jobs: Jobs) -> None:
    @app.post("/api/jobs", status_code=202, responses={429: {"description": "The queue is full."}})
    def submit(submission: Submission) -> JobView:
        """Queue a spec. A fault in the spec or its oracles ends the job with the verdict `error`."""
        try:
            return jobs.view(jobs.submit(submission))
        except Full as error:
            raise HTTPException(429, str(error), {"Retry-After": "10"}) from None

    @app.get("/api/jobs")
    def list_jobs() -> list[RunSummary]:
        """The latest 200 runs, the command line's too, newest first."""
        return jobs.store.runs(limit=_LISTED)

    @app.get("/api/jobs/{id}")
    def fetch(id: str) -> JobView:
        """A job as it stands. Once done, it has its result, its code and the names of its files."""
        if not jobs.store.has_all([id]):
            raise HTTPException(404, "there is no such job")
        return jobs.view(id)

    @app.get("/api/jobs/{id}/events", response_class=StreamingResponse)
    def follow(id: str) -> StreamingResponse:
        """Server-sent events: the whole job each time that it changes, until it is no longer at work."""
        first = fetch(id)

        async def events() -> AsyncIterator[str]:
            view, last = first, None
            while True:
                if view != last:
                    yield f"data: {view.model_dump_json()}\n\n"
                if view.state in ("done", "interrupted"):
                    return
                await asyncio.sleep(_TICK_SECONDS)
                last, view = view, await asyncio.to_thread(jobs.view, id)

        return StreamingResponse(events(), media_type="text/event-stream")

    @app.post(
        "/api/jobs/{id}/cancel", status_code=202, responses={409: {"description": "It is not at work here."}}
    )
    def cancel(id: str) -> JobView:
        """End a job. Its result is its best candidate so far, with `interrupted` true."""
        fetch(id)
        if not jobs.cancel(id):
            raise HTTPException(409, "this server is not working on that job")
        return fetch(id)

    @app.get("/api/jobs/{id}/files/{name}", response_class=FileResponse)
    def download(id: str, name: str) -> FileResponse:
        """One of a finished job's `files`."""
        if name not in fetch(id).files:
            raise HTTPException(404, "the job has no such file")
        return _download(jobs.store.record(id).outputs()[name])

    @app.get("/api/examples")
    def examples() -> list[Example]:
        """Specs with their oracles, ready to submit."""

        def uploads(folder: Path, *patterns: str) -> list[Upload]:
            return [
                Upload(name=p.name, text=read_text(p)) for pattern in patterns for p in folder.glob(pattern)
            ]

        return [
            Example(
                name=spec.parent.name,
                submission=Submission(
                    spec=read_text(spec),
                    testbenches=uploads(spec.parent, "tb.*", "test_*.py"),
                    reference=next(iter(uploads(spec.parent, "ref.*")), None),
                ),
            )
            for spec in sorted(_EXAMPLES.glob("*/spec.md"))
        ]


def _history_routes(app: FastAPI, jobs: Jobs) -> None:
    profiles, model = Profiles(places.home()), jobs.config.model

    def reports() -> dict[str, Path]:
        found = sorted(
            (places.cache() / "bench").glob("*/report.html"), key=lambda path: -path.stat().st_mtime
        )
        return {path.parent.name: path for path in found}

    @app.get("/api/reports")
    def list_reports() -> list[str]:
        """Benchmark runs that were given no `-o`, newest first."""
        return list(reports())

    @app.get("/api/reports/{name}", response_class=FileResponse)
    def report(name: str) -> FileResponse:
        """A benchmark run's page."""
        if not (path := reports().get(name)):
            raise HTTPException(404, "there is no such report")
        return _download(path)

    @app.get("/api/profiles")
    def history() -> dict[str, Any]:
        """The model's `profiles`, newest first, and the `decisions` of its refits, oldest first."""
        entries = profiles.of_model(model, fingerprint(model))
        return {"profiles": list(map(vars, entries)), "decisions": list(map(vars, profiles.decisions(model)))}

    @app.post("/api/profiles/rollback")
    def roll_back() -> dict[str, Any]:
        """Undo the last change of the model's active profile. Jobs that have been submitted keep theirs."""
        own = profiles.of_model(model, fingerprint(model))
        profiles.roll_back(own[0].weights if own else "")
        return history()
