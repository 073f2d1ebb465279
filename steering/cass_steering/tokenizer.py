"""Text to tokens and back, and the chat template."""

import re
from collections.abc import Sequence
from datetime import date
from functools import lru_cache
from typing import Any

from jinja2 import TemplateError
from tokenizers import AddedToken, normalizers
from transformers import AutoTokenizer

from .checkpoint import Checkpoint
from .errors import ModelError, first_line

# A Unicode noncharacter. Put inside a special token's spelling, it hides it from the tokenizer's search for
# special tokens. The normaliser runs after that search, and takes it out again.
_SHIELD = "\ufdd0"
# Some templates print the date whatever the system prompt is, which would change answers daily.
_FIXED_DATE = date(2025, 1, 1)
_TODAY = re.compile(r"""strftime_now\(\s*(['"])(.*?)\1\s*\)""")


class Tokenizer:
    def __init__(self, checkpoint: Checkpoint, config: Any) -> None:
        try:
            self._templates = AutoTokenizer.from_pretrained(
                checkpoint.folder, config=config, local_files_only=True, trust_remote_code=False
            )
            self._backend = backend = self._templates.backend_tokenizer
            if not backend.encode("a", add_special_tokens=False).ids:
                raise ValueError("it has no vocabulary")
        except Exception as error:  # The tokenizers library raises plain Exception.
            raise ModelError(
                f"the tokenizer of {checkpoint.name} cannot be read ({first_line(error)}); "
                f"put its tokenizer.json in {checkpoint.folder}"
            ) from error
        backend.no_truncation()
        backend.no_padding()
        added = backend.get_added_tokens_decoder().values()
        markers = [t for t in added if len(t.content) > 1 and (t.special or t.content.startswith("<"))]
        self._markers = [token.content for token in markers]
        backend.add_special_tokens(
            [
                AddedToken(t.content, lstrip=t.lstrip, rstrip=t.rstrip, normalized=False)
                for t in markers
                if t.normalized
            ]
        )
        unshield = normalizers.Replace(_SHIELD, "")
        backend.normalizer = (
            normalizers.Sequence([unshield, backend.normalizer]) if backend.normalizer else unshield
        )
        self.end_token: int | None = self._templates.eos_token_id
        self.end_text: str = self._templates.eos_token or ""
        self.encode = lru_cache(maxsize=16)(self._encode)

    def _encode(self, text: str) -> tuple[int, ...]:
        return tuple(self._backend.encode(text, add_special_tokens=False).ids)

    def decode(self, tokens: Sequence[int], after: Sequence[int] = ()) -> str:
        """The text of `tokens`. SentencePiece drops a leading space unless it sees what they come `after`."""
        whole: str = self._backend.decode([*after, *tokens], skip_special_tokens=False)
        return whole[len(self._backend.decode(list(after), skip_special_tokens=False)) :]

    def render(self, system: str, user: str, answer_start: str, think: bool = False) -> str:
        system, user, answer_start = map(self._shield, (system, user, answer_start))
        prompt = self._opening(system, user, think)
        # Some reasoning models' templates open the block whatever they are told.
        if prompt.rstrip().endswith("<think>"):
            return f"{prompt}\n</think>\n\n{answer_start}"
        return prompt + "<think>\n\n</think>\n\n" * think + answer_start

    def _opening(self, system: str, user: str, think: bool) -> str:
        merged = f"{system}\n\n{user}" if system else user
        if not self._templates.chat_template:
            opens = self._backend.encode("a").ids[0] == self._templates.bos_token_id
            return f"{self._templates.bos_token if opens else ''}{merged}\n\n"
        try:
            prompt = self._chat(think, system=system, user=user)
        except TemplateError:
            prompt = ""
        if not prompt or system.strip() not in prompt:  # Templates with no system role refuse it or drop it.
            prompt = self._chat(think, user=merged)
        return prompt

    def _chat(self, think: bool, **turns: str) -> str:
        template = self._templates.get_chat_template()
        prompt: str = self._templates.apply_chat_template(
            [{"role": role, "content": content} for role, content in turns.items()],
            chat_template=_TODAY.sub(lambda call: repr(_FIXED_DATE.strftime(call[2])), template),
            tokenize=False,
            add_generation_prompt=True,
            enable_thinking=think,
            thinking=think,
        )
        return prompt

    def _shield(self, text: str) -> str:
        for marker in self._markers:
            text = text.replace(marker, marker[0] + _SHIELD + marker[1:])
        return text
