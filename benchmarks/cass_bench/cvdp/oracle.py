"""A problem's harness as the user's testbench, for the method `agent`."""

from dataclasses import dataclass

from cass_bench.cvdp.answers import design_files
from cass_bench.cvdp.dataset import Task
from cass_bench.cvdp.judge import judge
from cass_verify.design import Design
from cass_verify.settings import Settings
from cass_verify.verdict import CannotJudge, Check

__all__ = ["HarnessOracle"]

_NAME = "testbench"


@dataclass(frozen=True)
class HarnessOracle:
    task: Task
    settings: Settings
    seconds: float
    rejects_stubs: bool

    def check(self, design: Design, trace: bool = False) -> Check:
        """It has no waveform to give, since a harness runs the simulator itself."""
        code = design.files.get(str(design.home.path), design.home.text)
        score = judge(self.task, design_files(self.task, code), self.settings, self.seconds)
        if score.failure == "cannot-run":
            raise CannotJudge(f"{self.task.id}: {score.detail}; leave it out with --problems")
        if not score.passed:
            progress = 0.5 if score.failure == "test" else 0.0
            return Check(_NAME, "fail", score.detail, progress=progress, log=score.log)
        doubt = "" if self.rejects_stubs else ", but was not shown able to fail"
        return Check(
            _NAME, "pass", f"CVDP's harness passed{doubt}", vouches=self.rejects_stubs, log=score.log
        )
