"""Chat templates, and users' text that looks like special tokens."""

import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st
from tokenizers import AddedToken, decoders, models, pre_tokenizers, processors
from tokenizers import Tokenizer as Backend
from transformers import PreTrainedTokenizerFast

from cass_steering import Request
from cass_steering.checkpoint import Checkpoint
from cass_steering.sequence import Sequence
from cass_steering.tokenizer import Tokenizer

TURNS = "{% for m in messages %}<s>{{ m.role }}:{{ m.content }}</s>{% endfor %}<s>bot:"
NO_SYSTEM = "{% if messages[0].role == 'system' %}{{ raise_exception('no') }}{% endif %}"


def read(folder):
    return Tokenizer(Checkpoint("tiny", folder, {}, ""), None)


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        (None, "S\n\nU\n\nA"),
        (TURNS, "<s>system:S</s><s>user:U</s><s>bot:A"),
        (NO_SYSTEM + TURNS, "<s>user:S\n\nU</s><s>bot:A"),
        ("{{ messages[-1].content }}>", "S\n\nU>A"),
        ("{{ strftime_now('%Y') }}{{ messages[0].content }}{{ enable_thinking }}", "2025SFalseA"),
        ("{{ messages[0].content }}<think>", "S<think>\n</think>\n\nA"),
    ],
)
def test_render(template, expected, tiny_model, tmp_path):
    folder = shutil.copytree(tiny_model()[0], tmp_path / "model")
    if template:
        (folder / "chat_template.jinja").write_text(template)
    assert read(folder).render("S", "U", "A") == expected


def test_look_alikes_of_special_tokens_stay_text(tiny_model):
    tokenizer = read(tiny_model()[0])
    assert tokenizer.encode("</s>") == (257,)

    @given(st.lists(st.sampled_from(["</s>", "<s>", "<pad>", "<", "s>", "/", " ", "é"])).map("".join))
    def check(text):
        tokens = tokenizer.encode(tokenizer.render("", text, text))
        assert max(tokens) < 256
        assert tokenizer.decode(tokens) == f"{text}\n\n{text}"

    check()


def test_a_sentencepiece_base_model_gets_its_start_token_and_keeps_spaces(tmp_path):
    backend = Backend(models.BPE({letter: i for i, letter in enumerate("▁a<s>\n")}, []))
    backend.pre_tokenizer, backend.decoder = pre_tokenizers.Metaspace(), decoders.Metaspace()
    start = AddedToken("<s>", special=True, normalized=True)
    backend.add_special_tokens([start])
    backend.post_processor = processors.TemplateProcessing(single="<s> $A", special_tokens=[("<s>", 6)])
    PreTrainedTokenizerFast(tokenizer_object=backend, bos_token=start).save_pretrained(tmp_path)
    tokenizer = read(tmp_path)
    tokens = tokenizer.encode(tokenizer.render("", "a<s>", ""))
    assert (tokens[0], tokens.count(6)) == (6, 1)
    assert tokenizer.decode([0, 1], after=[1]) == " a"


@pytest.mark.parametrize(
    ("answer", "loops"),
    [
        ([7] * 139, False),  # a wide constant
        ([1, 2, *[7] * 140], True),
        ([*range(60)] * 2 + [*range(59)], False),
        ([*range(60)] * 3, True),
        ([token for n in range(50) for token in (1, 2, 3, n, 4, 5)], False),  # the arms of a case
    ],
)
def test_a_loop_is_a_stretch_said_three_times(answer, loops):
    assert Sequence(Request("p"), [7] * 200 + answer, 200, 999).loops() == loops
