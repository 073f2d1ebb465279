"""A result as JUnit XML, for a CI system to show."""

import re
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from cass_verify.verdict import Result, Verdict

__all__ = ["junit"]

_NOT_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")
_LONGEST_LOG = 100_000
_CHECKS = {"pass": None, "fail": "failure", "skip": "skipped"}
# As with the exit status, only `verified` is a success.
_VERDICTS = {
    Verdict.VERIFIED: None,
    Verdict.FAILED: "failure",
    Verdict.UNVERIFIED: "failure",
    Verdict.ERROR: "error",
}


def junit(result: Result) -> str:
    """A test case for each check, and one for the verdict."""
    cases = [(c.name, _CHECKS[c.status], c.detail, "\n".join([*c.warnings, c.log])) for c in result.checks]
    cases.append(("verdict", _VERDICTS[result.verdict], f"{result.verdict}: {result.reason}", ""))
    outcomes, name = [case[1] for case in cases], result.top or "design"
    counts = {"failures": "failure", "errors": "error", "skipped": "skipped"}
    root = Element("testsuites")
    suite = SubElement(root, "testsuite", name=name, tests=str(len(cases)))
    suite.attrib |= {key: str(outcomes.count(outcome)) for key, outcome in counts.items()}
    for check, outcome, detail, log in cases:
        case = SubElement(suite, "testcase", classname=name, name=check)
        if outcome:
            SubElement(case, outcome, message=detail)
        SubElement(case, "system-out").text = f"{detail}\n{log[:_LONGEST_LOG]}".strip()
    indent(root)
    return _NOT_XML.sub("?", tostring(root, "unicode")) + "\n"
