from html.parser import HTMLParser

from cass_bench.benchmark import Caveat
from cass_bench.methods import Method

HOSTILE = '</pre><script>alert(1)</script><img src="x"> | [link](y)\n# heading'


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.attributes, self.text = [], set(), ""
        self.feed(path.read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes |= {name for name, _ in attributes}

    def handle_data(self, data):
        self.text += data


def test_the_page_stands_alone_and_shows_code_and_log_as_text(bench, tiny, design, monkeypatch, tmp_path):
    monkeypatch.setattr(tiny, "caveat", lambda problem, settings: Caveat("flawed", HOSTILE))
    answers = {"Prob001_add": [HOSTILE], "Prob002_add": [design(1), design(2)]}
    bench(None, Method("solutions", answers=answers))
    page = Page(tmp_path / "run" / "report.html")
    assert not {"script", "img", "link", "a"} & set(page.tags)
    assert not {"src", "href"} & page.attributes
    assert page.tags.count("svg") == 2
    for shown in (HOSTILE, design(1).strip(), "Mismatches: 16 in 16 samples"):
        assert shown in page.text
    cell = r'\</pre\>\<script\>alert(1)\</script\>\<img src="x"\> \| \[link\](y) # heading'
    row = f"| Prob001_add | flawed | {cell} |"
    assert row in (tmp_path / "run" / "report.md").read_text().splitlines()


def test_every_score_says_what_a_sample_was(bench, scripted, solver, design, tmp_path):
    answers = {f"Prob00{n}_add": [design(n)] for n in range(1, 7)}
    bench(scripted(solver(1, 2, 3)), Method("base"), Method("solutions", answers=answers))
    text = (tmp_path / "run" / "report.md").read_text()
    assert text.startswith("# VerilogEval spec-to-rtl: 6 problems\n")
    assert "| base | one answer, no feedback | 1 | 3/6 | 50.0% (19-81) |" in text
    assert "| base | one answer, no feedback | even half | 1/3 |" in text
    assert "| solutions | answers from elsewhere | 3 | 0 | +50.0 | 0.25 |" in text
    assert "| base | samples 1, profile none, temperature 0.0, top_p 1.0 |" in text
    assert "| model | scripted |" in text
