"""The probabilities of a prompt's answers, from a server of OpenAI's Chat Completions API."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np

from domiknows_lite.methods.zero_shot.answers import Reply
from domiknows_lite.methods.zero_shot.calls import CachedModel, Call
from domiknows_lite.util.errors import InputError
from domiknows_lite.util.text import clipped, printable

KEY_VARIABLE = "OPENAI_API_KEY"
MOST_ALTERNATIVES = 20
"""The API's limit on `top_logprobs`."""
_RETRIES, _SECONDS, _MOST_TOKENS = 6, 120, 4
_LEAST_LOG_PROBABILITY = -30.0
_LEAST_SHARE = 0.1
"""With less probability than this on its answers together, a model was about to say something else."""
_WORD = re.compile(r"\W*(\w*)")
_NO_LETTER = re.compile(r"\W*[ai](?: +|['’])\w", re.IGNORECASE)
"""The words `a` and `I`, as in `a city` and `I can't`."""

_OPTIONS: list[dict[str, Any]] = [
    {"temperature": 0, "max_tokens": _MOST_TOKENS, "logprobs": True, "top_logprobs": MOST_ALTERNATIVES},
    {"temperature": 0, "max_tokens": _MOST_TOKENS, "logprobs": True, "top_logprobs": 5},
    {"temperature": 0, "max_tokens": _MOST_TOKENS},
    {},
]
"""Each is tried when a server rejects an option of the one before. A reasoning model takes none of them."""
_NAMES_AN_OPTION = re.compile(r"log_?probs|max_tokens|temperature", re.IGNORECASE)


class Server(CachedModel):
    """The client library waits and tries again after a rate limit, a lost connection or a server's error."""

    def __init__(self, name: str, url: str, parallel: int) -> None:
        super().__init__(name, ["ask", url.rstrip("/"), name])
        self._url, self._parallel, self._level = url, parallel, 0

    @cached_property
    def _client(self) -> Any:
        try:
            import openai
        except ImportError:
            hint = "Install it with `pip install openai`, which is the extra `openai`."
            raise InputError("`ask` with a `url` needs the openai package", hint=hint) from None
        return openai.OpenAI(base_url=self._url, api_key=_key() or "none", max_retries=_RETRIES, timeout=_SECONDS)

    def _results(self, calls: Sequence[Call]) -> Iterator[tuple[Sequence[Call], np.ndarray]]:
        """After a failure, the answers that were on their way are still kept."""
        client, waiting, failure = self._client, iter(calls), None
        running: dict[Future[list[float]], Call] = {}
        with ThreadPoolExecutor(self._parallel) as pool:
            room = 1  # one call alone finds out what the server accepts
            while True:
                running |= {pool.submit(self._answer, client, call): call for call in islice(waiting, room)}
                if not running:
                    break
                for done in wait(running, return_when=FIRST_COMPLETED).done:
                    call, failure = running.pop(done), failure or done.exception()
                    if not done.exception():
                        yield [call], np.array(done.result(), float)[:, None]
                room = 0 if failure else self._parallel - len(running)
        if failure:
            raise failure

    def _answer(self, client: Any, call: Call) -> list[float]:
        import openai

        (prompt, *answers), level = call, self._level
        while True:
            try:
                messages = [{"role": "user", "content": prompt}]
                completion = client.chat.completions.create(model=self.name, messages=messages, **_OPTIONS[level])
                choice = completion.choices[0]
                if choice.finish_reason == "length" and not choice.message.content and _OPTIONS[level]:
                    level = len(_OPTIONS) - 1  # it spent its few tokens on reasoning
                    continue
                self._level = max(self._level, level)
                return _read(choice, answers)
            except openai.APIStatusError as error:
                if error.code in ("content_filter", "invalid_prompt"):
                    return _no_answer(answers)
                is_option = error.status_code in (400, 403, 422) and _NAMES_AN_OPTION.search(error.message)
                if not is_option or level + 1 == len(_OPTIONS):
                    raise self._failure(error.message, error.status_code in (401, 403)) from None
                level += 1
            except openai.OpenAIError as error:
                raise self._failure(str(error)) from None
            except (AttributeError, IndexError, TypeError, ValueError):
                raise self._failure("its reply is no chat completion") from None

    def _failure(self, reason: str, is_about_key: bool = False) -> InputError:
        key = _key()
        reason = clipped(printable(reason.replace(key, "[the key]") if key else reason), 300)
        if is_about_key:  # a server may quote a part of the key
            return InputError(f"{self._url} refuses access to {self.name}", hint=f"Check the key in {KEY_VARIABLE}.")
        hint = "The answers so far are cached, and will not be asked for again."
        return InputError(f"cannot ask {self.name} at {self._url}: {reason}", hint=hint)


def _key() -> str:
    return os.environ.get(KEY_VARIABLE, "").strip()


def _no_answer(answers: Sequence[str]) -> list[float]:
    return [Reply.NO_ANSWER] + [0.0] * len(answers)


def _read(choice: Any, answers: Sequence[str]) -> list[float]:
    wanted, nothing = [answer.casefold() for answer in answers], _no_answer(answers)
    is_refused = getattr(choice.message, "refusal", None) or choice.finish_reason == "content_filter"
    if is_refused or _NO_LETTER.match(choice.message.content or ""):
        return nothing
    tokens = getattr(choice.logprobs, "content", None) or ()
    # Markup or a space may come before the answer.
    first = next((token for token in tokens if _word(token.token)), None)
    listed = [(_word(other.token), other.logprob) for other in (first and first.top_logprobs) or ()]
    if len(listed) > 1 and sum(np.exp(p) for word, p in listed if word in wanted) >= _LEAST_SHARE:
        # An answer that is not listed is at most as likely as the last that is.
        floor = min(logprob for _, logprob in listed)
        logs = [np.logaddexp.reduce([p for word, p in listed if word == answer] or [floor]) for answer in wanted]
        return [Reply.LOG_PROBABILITIES, *np.maximum(logs, _LEAST_LOG_PROBABILITY)]
    said = _word(choice.message.content or "")
    return [Reply.WORD, *(float(answer == said) for answer in wanted)] if said in wanted else nothing


def _word(text: str) -> str:
    found = _WORD.match(text)
    return found[1].casefold() if found else ""
