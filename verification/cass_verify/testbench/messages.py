"""Whether a line that a testbench printed says that the design is wrong."""

import enum
import re
from collections.abc import Collection

__all__ = ["Setting", "error_count", "may_reject", "rejects"]


class Setting(enum.IntEnum):
    """Where in the testbench a line was printed. It decides how much doubt the line is given."""

    BANNER = 0
    """Whatever the design does, and before further stimulus."""
    PLAIN = 1
    GUARDED = 2
    """Only under a condition."""


def _regex(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE | re.VERBOSE)


_MAX_LINE = 2000
_BAD = r"(?:fail(?:s|ed|ures?|ing)?|err(?:ors?|s)?|mis-?match(?:es|ed)?|time-?outs?|timed[ -]out|fatal)"
_THINGS = r"(?:test\w*|checks?|vectors?|cases?|samples?|assertions?|patterns?|comparisons?)"
_RUN = re.compile(r"(\W{1,2})\1{3,}")  # padding, rules and dots that show progress
_HINT = _regex(r"fail|err|match|time.?out|timed.out|fatal|not\ ok|pass")
_MENTION = _regex(rf"(?<![\w.$/]) (?:(?:test|tb|sim|check|uvm|assert)_)? ({_BAD}) (?!\w|\.\w)")
_PASS_COUNT = _regex(r"\d\s*(?:\w+\s+)?pass | pass\w*\s*[:=]?\s*\d | \b(?:total|tests|checks)\s*[:=]\s*\d")
_PASSED_OF = _regex(
    rf"""(?<![\w.])(\d+)\s*(?:/|(?:out\ )?of)\s*(\d+)\s+(?:{_THINGS}\s+)?pass
    | \bpass(?:ed)?\s*[:=(]?\s*(\d+)\s*(?:/|(?:out\ )?of)\s*(\d+)\s*(?:{_THINGS})?\W*$"""
)
_NUMBER_FIRST = _regex(
    rf"""(?<![\w.'#-])(?P<n>\d+) (?:\s*(?:/|(?:out\ )?of)\s*\d+)? \s+
    (?P<between>(?:{_THINGS}|total|data|bit|compare|have|were)\s+){{0,2}}
    (?P<word>{_BAD}(?:\(e?s\))?)(?!\w)"""
)
_LABEL = _regex(r"(?:\b(?:test|vector|case|check|step|time|cycle|at|got|expected|addr\w*)|[@\#])\s*$")
_NAME_FIRST = _regex(
    rf"""(?<![\w.$]) (?P<name>(?P<prefix>\w{{0,30}}?) (?P<word>{_BAD}(?:\(e?s\))?)
    (?P<suffix>(?:[_ ]?(?:count|cnt|total|num|found|detected|{_THINGS})){{1,2}})?)
    (?P<sign>\s*(?:[-=]>|[-:=|(]|\.\.+:?)\s*|\s+(?:is\s+)?) (?:0x)?(?P<n>\d[\da-f]*) (?![\w'.]\w)(?!\w)"""
)
_AFTER_COUNT = _regex(r"\s*(?:$|[,;|)\]/.(*]|==|--|(?:in|of|out)\b|[a-z_]+(?:\ [a-z]+)?\s*[:=]?\s*\d)")
_BENIGN = _regex(
    rf"""\b(?:no|zero|without|never|not)\s+(?:\w+\s+)?{_BAD}(?:\s*(?:,|/|or|and)\s*{_BAD})*\b(?!\s*[:!])
    | \b{_BAD}[- ]?(?:free|safe|over)\b
    | \b{_BAD}\s*[:=]\s*(?:none|no)\W*$
    | \b{_BAD}\s*=\s*(?:[\dxz?']\w*|[0-9a-f]+|true|false)\b
    | \b(?!result|status|verdict|test|check)\w+\s*=\s*(?:err|error|time-?out)\b"""
)
# What may lead a line: rules, a time, a label in brackets. It is never given back, which would take for ever.
_LEAD = rf"(?:\[(?!\W*(?:{_BAD}|pass|ok))[^\]]*\]|[\W\d_]|(?:[munp]s|tb|t|time(?!.out))\b)*+"
_TAG = _regex(
    rf"""^{_LEAD}
    (?:{_BAD} \s* (?:$|[-:!\]@(,\d]|[*=#<>\s]+$|(?:at|on|in|for|after|waiting)\b) | not\ ok\b)"""
)
_PASSING = _regex(rf"^{_LEAD}(?:pass(?:ed)?|ok)\b | \b(?:pass(?:ed)?|ok|success)\W*$")
_APPROVAL = _regex(r"\b(?:as\ expected|correctly|successfully|properly)\b")
_COMPLAINT = _regex(
    r"\b(?:exp(?:ected)?|got|actual|should|wrong|not|never|missing|unexpected\w*|incorrect\w*|want(?:ed)?)\b|!="
)
_ANNOUNCEMENT = _regex(
    rf"^{_LEAD}(?:(?:test|check|start|runn|inject|verify|expect|wait|forc|sett|us)ing|info|note)\b"
)
_TOPIC = _regex(
    r"""\s+(?:inject\w*|flags?|tests?|testbench|cases?|handl\w+|detect(?:ion|or)|bits?|signals?|outputs?|mode
    |count(?:er)?|conditions?|recovery|paths?|behaviou?r|checks?|correct(?:ion|ing|or)|logic|scenarios?
    |status|code|value|state|register|response|limit|period|threshold|summary|report|rate|and|is|set)\b"""
)
_ENDING = _regex(r"\b(?:simulation|watchdog|global|test(?:bench)?|with|some|there)\b")


def may_reject(text: str) -> bool:
    """A quick test that spares most lines the rest."""
    return _HINT.search(text) is not None


def rejects(line: str, setting: Setting, signals: Collection[str] = ()) -> bool:
    """`signals` are the design's own names: a line may show them without complaining."""
    line = _RUN.sub(r"\1\1\1", line.strip())[:_MAX_LINE]
    count, rest = _counts(line, setting, signals)
    if count:
        return True
    rest = _BENIGN.sub(" ; ", rest)
    if _TAG.match(rest):
        return True
    mentions = list(_MENTION.finditer(rest))
    if not mentions or setting == Setting.BANNER:
        return False
    shouted = [m for m in mentions if m[1].isupper() and not _TOPIC.match(rest, m.end())]
    if _PASSING.search(rest) or re.search(r"\bPASS(ED)?\b", rest):
        return not _PASSING.match(rest) and any(
            m[1].startswith("FAIL") or m.end() == len(rest) for m in shouted
        )
    complains = _COMPLAINT.search(_APPROVAL.sub("", rest)) is not None
    if _APPROVAL.search(rest) and not complains:
        return False
    verdicts = [m for m in mentions if m[1].lower() in ("fail", "failed", "timed out")]
    if any(not _TOPIC.match(rest, m.end()) for m in verdicts):
        return True
    if _ANNOUNCEMENT.match(rest):
        return any(rest[: m.start()].rstrip().endswith((":", ".", "-", ">")) for m in shouted)
    if complains:
        return True
    if setting == Setting.GUARDED:
        return any(not _TOPIC.match(rest, m.end()) for m in mentions)
    lowered = {name.lower() for name in signals}
    subjects = [m for m in mentions if m[1].lower() not in lowered and not _TOPIC.match(rest, m.end())]
    numbered = re.match(r"\W*(test|case|step|phase)\s*#?\d+", rest, re.IGNORECASE)
    return any(
        m in shouted or m[1].lower().startswith("mis") or (_ENDING.search(rest) and not numbered)
        for m in subjects
    )


def error_count(line: str) -> tuple[int, int | None]:
    """The errors that a summary line counts, and out of how many checks, if it says."""
    count, _ = _counts(line[:_MAX_LINE], Setting.PLAIN, ())
    total = re.search(r"(?:\bin|\bof|/)\s*(\d+)\b(?!\s*[munp]s)", line[:_MAX_LINE])
    return count, int(total[1]) if total and int(total[1]) >= count > 0 else None


def _counts(line: str, setting: Setting, signals: Collection[str]) -> tuple[int, str]:
    """The sum of the error counts in a line, and the line without them or any printed signal."""
    summary = _PASS_COUNT.search(line) is not None
    total = 0

    def number_first(match: re.Match[str]) -> str:
        nonlocal total
        before, after = match.string[: match.start()], match.string[match.end() :]
        word = match["word"].lower()
        owned = re.search(r"([:=]|pass\w*|total|tests)\s*$", before, re.IGNORECASE)
        if _LABEL.search(before) or (owned and re.match(r"\s*[:=]?\s*\d", after)) or after.startswith("="):
            return match[0]
        counted = word.endswith(("s", ")")) or match["between"] or summary or "/" in match[0]
        if not counted and (word != "failed" or _COMPLAINT.search(line) or after.startswith(":")):
            return match[0]
        total += int(match["n"]) if setting != Setting.BANNER else 0
        return " ; "

    def name_first(match: re.Match[str]) -> str:
        nonlocal total
        word, prefix, equals = match["word"].lower(), match["prefix"].lower(), "=" in match["sign"]
        value = int(match["n"], 10 if match["n"].isdigit() else 16)
        closed = _AFTER_COUNT.match(match.string, match.end())
        if match["name"] in signals and not summary:
            return " ; " if equals or closed else match[0]
        counted = word.endswith(("s", ")")) or match["suffix"] or re.fullmatch(r"(n|num|total|uvm)_?", prefix)
        if not counted:
            if prefix and not prefix.endswith("_"):
                return match[0]
            if word.startswith(("err", "time", "fatal")) or prefix:
                lone = word.startswith("err") and not prefix and value > 1 and line.count("=") == 1
                counted = closed and (summary or (equals and lone))
            else:
                counted = closed and (summary or equals or setting != Setting.GUARDED)
        if not counted or (word.startswith("time") and match["suffix"] and not summary):
            return match[0]
        total += value
        return " ; "

    rest = _NAME_FIRST.sub(name_first, _NUMBER_FIRST.sub(number_first, line))
    # "test 3/10 passed" counts off tests; "3/10 passed" sums them up.
    for match in _PASSED_OF.finditer(line):
        passed, run = (int(number) for number in match.groups() if number)
        if not total and setting == Setting.PLAIN and not _LABEL.search(line[: match.start()]):
            total = max(run - passed, 0)
    return total, rest
