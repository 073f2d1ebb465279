"""What the HTTP API takes and gives."""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

__all__ = ["Candidate", "Example", "JobView", "Submission", "Upload"]

_MAX_FILES = 64


class Upload(BaseModel):
    """A text file. Its name's ending tells Verilog from cocotb."""

    name: Annotated[str, Field(pattern=r"^\w[\w .+()-]{0,60}$", description="With no folder.")]
    text: str


class Submission(BaseModel):
    """A spec and its oracles. An option that is left out is as the server was started."""

    model_config = ConfigDict(extra="forbid")

    spec: Annotated[str, Field(min_length=1, description="The spec's text.")]
    testbenches: Annotated[list[Upload], Field(max_length=_MAX_FILES, description="And their helpers.")] = []
    reference: Upload | None = None
    with_files: Annotated[list[Upload], Field(max_length=_MAX_FILES, description="Your own modules.")] = []
    data: Annotated[list[Upload], Field(max_length=_MAX_FILES, description="Includes and data files.")] = []
    top: str | None = None
    seed: int | None = None
    candidates: int | None = None
    rounds: int | None = None
    max_tokens: int | None = None

    @property
    def uploads(self) -> list[Upload]:
        return [*self.testbenches, *filter(None, [self.reference]), *self.with_files, *self.data]

    @model_validator(mode="after")
    def _distinct(self) -> Self:
        names = [upload.name.casefold() for upload in self.uploads]
        if twice := [name for name in names if names.count(name) > 1]:
            raise ValueError(f"two files are named {twice[0]}; rename one")
        return self


class Example(BaseModel):
    name: str
    submission: Submission


class Candidate(BaseModel):
    number: int
    round: int
    kind: Annotated[str, Field(description="sample, repair, table or search.")]
    stage: Literal["writing", "checking", "done"] = "done"
    verdict: Annotated[str | None, Field(description="Null once done, if another was verified first.")] = None
    failed_check: str | None = None
    reason: str = ""


class JobView(BaseModel):
    """A job is a run: its id serves `cassrtl runs` too."""

    id: str
    state: Literal["queued", "running", "interrupted", "done"]
    top: str
    spec: str
    searching: bool = False
    tokens: int = 0
    candidates: list[Candidate] = []
    result: Annotated[dict[str, Any] | None, Field(description="As from `generate --json`, with `code`.")] = (
        None
    )
    files: list[str] = []
