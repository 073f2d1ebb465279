"""A model behind an OpenAI-compatible server, such as vLLM, llama.cpp or Ollama. It cannot be steered."""

import asyncio
import json
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any

import httpx
import tenacity

from cass_agent.extraction import extract_code
from cass_steering import Completion, ModelError, Request

__all__ = ["Remote"]

_AT_ONCE = 16
_TRIES = 5
_TIMEOUT = httpx.Timeout(1800, connect=10)  # A server on a processor may take its requests one at a time.
_CHARACTERS_A_TOKEN = 3  # fewer than any usual tokenizer takes, so that the budget errs on the safe side


@dataclass(frozen=True)
class _Call:
    future: Future[Completion]
    cancel: Callable[[], None]


def _passing(error: BaseException) -> bool:
    if isinstance(error, httpx.HTTPStatusError):
        return error.response.status_code in (408, 429, 500, 502, 503, 504)
    return isinstance(error, httpx.TransportError) and not isinstance(error, httpx.ReadTimeout)


class Remote:
    """A generator, named `openai:NAME`. Its prompts are chat messages, as JSON."""

    context_length = 1 << 20  # The server knows its own, and says so when it is passed.

    def __init__(self, name: str, base_url: str, key: str | None = None, thinking: bool = False) -> None:
        try:
            url = httpx.URL(base_url)
        except httpx.InvalidURL:
            url = httpx.URL()
        if url.scheme not in ("http", "https") or not url.host or url.userinfo:
            raise ModelError(
                "--base-url is not a server's address; write it as http://localhost:8000/v1, "
                "with any key in CASSRTL_API_KEY"
            )
        self.name, self._thinking = name, thinking
        self._url = url.copy_with(path=f"{url.path.rstrip('/') or '/v1'}/chat/completions")
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        # A spec goes to the server that was named, and not to a proxy in the environment or by a redirect.
        transport = httpx.AsyncHTTPTransport(limits=httpx.Limits(max_connections=_AT_ONCE))
        self._client = httpx.AsyncClient(headers=headers, timeout=_TIMEOUT, transport=transport)
        self._charged: set[int] = set()
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._loop.run_forever, daemon=True).start()

    def count_tokens(self, text: str) -> int:
        return len(text) // _CHARACTERS_A_TOKEN

    def render(self, system: str, user: str, answer_start: str = "") -> str:
        """Servers differ on whether an answer can be begun for the model, so it is asked to begin so."""
        asked = f"{user}\n\nBegin your answer with:\n{answer_start}" if answer_start else user
        messages = [{"role": "system", "content": system}, {"role": "user", "content": asked}]
        return json.dumps({"messages": messages, "code": bool(answer_start)}, ensure_ascii=False)

    def submit(
        self, requests: Sequence[Request], on_token: Callable[[int], None] | None = None
    ) -> list[_Call]:
        return [self._start(request, on_token) for request in requests]

    def _start(self, request: Request, on_token: Callable[[int], None] | None) -> _Call:
        future: Future[Completion] = Future()
        future.set_running_or_notify_cancel()
        work = asyncio.run_coroutine_threadsafe(self._complete(request), self._loop)

        def settle(done: Future[Completion]) -> None:
            if done.cancelled():
                future.set_result(Completion("", "cancelled", 0, 0, 0.0))
            elif error := done.exception():
                future.set_exception(error)
            else:
                if on_token:
                    on_token(done.result().answer_tokens)
                future.set_result(done.result())

        def cancel() -> None:
            work.cancel()

        work.add_done_callback(settle)
        return _Call(future, cancel)

    async def _complete(self, request: Request) -> Completion:
        prompt, sampling = json.loads(request.prompt), request.sampling
        body = {
            "model": self.name.partition(":")[2],
            "messages": prompt["messages"],
            "temperature": sampling.temperature,
            "top_p": sampling.top_p,
            "max_tokens": sampling.max_tokens,
            "seed": sampling.seed % (1 << 31),
            "chat_template_kwargs": {"enable_thinking": self._thinking},
        }
        where = f"the server at {self._url.host}"
        try:
            reply = (await self._post(body)).json()
            choice, usage = reply["choices"][0], reply.get("usage") or {}
            text = choice["message"]["content"] or ""
            read = int(usage.get("prompt_tokens") or self.count_tokens(request.prompt))
            drawn = int(usage.get("completion_tokens") or self.count_tokens(text))
        except httpx.HTTPStatusError as error:
            said = " ".join(error.response.text[:300].split())
            raise ModelError(
                f"{where} answered {error.response.status_code} ({said}); check --model and --base-url"
            ) from None
        except httpx.HTTPError as error:
            raise ModelError(
                f"{where} cannot be reached ({error!r}); start it, or check --base-url"
            ) from None
        except (ValueError, LookupError, TypeError, AttributeError):
            raise ModelError(f"{where} did not answer as OpenAI's API does; check --base-url") from None
        # As with the local engine, a prompt that candidates share is counted once.
        read *= hash(request.prompt) not in self._charged
        self._charged.add(hash(request.prompt))
        text = f"\n{extract_code(text)}" if prompt["code"] else text
        return Completion(
            text, "length" if choice.get("finish_reason") == "length" else "eos", read, drawn, 0.0
        )

    @tenacity.retry(
        retry=tenacity.retry_if_exception(_passing),
        wait=tenacity.wait_exponential(0.5),
        stop=tenacity.stop_after_attempt(_TRIES),
        reraise=True,
    )
    async def _post(self, body: dict[str, Any]) -> httpx.Response:
        return (await self._client.post(self._url, json=body)).raise_for_status()
