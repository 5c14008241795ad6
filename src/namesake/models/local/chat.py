"""Render a conversation with a model's chat template, up to where the reply begins."""

from collections.abc import Sequence
from datetime import date
from functools import cached_property
from os.path import commonprefix
from typing import Any

from namesake.errors import NamesakeError
from namesake.storage.formats import Record

DATE = date(2025, 1, 1)  # for templates that print today's, which would move every score daily
_REPLY = "Quixotic"  # a word that no template has, to find where a reply goes
# A template can be given data but no function, so the clock is replaced by a macro.
_CLOCK = (
    "{% macro strftime_now(form) %}{% set made = namespace(text=form) %}"
    "{% for code, to in date_codes.items() %}{% set made.text = made.text.replace(code, to) %}"
    "{% endfor %}{{ made.text }}{% endmacro %}"
)
_DATE_CODES = {
    code: DATE.strftime(code)
    for code in [*(f"%{letter}" for letter in "aAbBcdDeFHIjmMpSTxXyYzZ"), "%-d", "%-m"]
}

Messages = Sequence[dict[str, str]]


class ChatFormat:
    def __init__(self, tokenizer: Any) -> None:
        self.tokenizer, own = tokenizer, tokenizer.get_chat_template()
        self.is_dated = "strftime_now" in own
        self.template = _CLOCK + own if self.is_dated else own

    def prompt(self, messages: Messages) -> str:
        """Return the prompt. A last message from the assistant is the start of the reply."""
        if messages[-1]["role"] == "assistant":
            return self._render(messages, continue_final_message=True)
        text, (wrong, right) = self._render(messages, add_generation_prompt=True), self._ending
        if not text.endswith(wrong):
            raise NamesakeError("its reply starts in another way than after a plain question")
        return text.removesuffix(wrong) + right.rstrip(" ")

    @property
    def leading_spaces(self) -> str:
        """The spaces between the prompt and the reply, which belong to the reply's first token."""
        right = self._ending[1]
        return right[len(right.rstrip(" ")) :]

    @cached_property
    def departures(self) -> Record:
        """How the prompts differ from those that the template gives by default."""
        wrong, right = self._ending
        found = {
            "date": self.is_dated and DATE.isoformat(),
            "thinking": self._switches_thinking and "off",
            "reply_start": (wrong or right) and [wrong, right],
        }
        return {key: value for key, value in found.items() if value}

    @cached_property
    def _ending(self) -> tuple[str, str]:
        """The end of the template's generation prompt, and the end that real replies follow.

        They differ where the prompt opens a block for thinking, say. This is found once, on a
        sample, since some templates drop the system message before a finished reply.
        """
        asking = self._render(self._sample_question, add_generation_prompt=True)
        answered = self._render([*self._sample_question, {"role": "assistant", "content": _REPLY}])
        before, found, _ = answered.partition(_REPLY)
        if not found:
            raise NamesakeError("it shows no reply, so there is no telling where one starts")
        # What turns thinking off may stand in the generation prompt alone.
        if self._switches_thinking and asking.startswith(before):
            return "", ""
        question = self._sample_question[-1]["content"]
        asking, before = (text.rpartition(question)[2] for text in (asking, before))
        shared = len(commonprefix([asking, before]))  # noqa: RUF071 (texts, not paths)
        return asking[shared:], before[shared:]

    @cached_property
    def _switches_thinking(self) -> bool:
        options = ({"add_generation_prompt": True, "enable_thinking": on} for on in (True, False))
        return len({self._render(self._sample_question, **each) for each in options}) > 1

    @cached_property
    def _sample_question(self) -> Messages:
        question = [{"role": "user", "content": "Which word?"}]
        try:
            self._render(question)
        except NamesakeError:  # some templates insist on a system message
            return [{"role": "system", "content": "Answer."}, *question]
        return question

    def _render(self, messages: Messages, **options: Any) -> str:
        options = {"enable_thinking": False, "date_codes": _DATE_CODES} | options
        try:
            return self.tokenizer.apply_chat_template(
                list(messages), chat_template=self.template, tokenize=False, **options
            )
        except Exception as error:  # a template is a program, and may raise anything
            raise NamesakeError(str(error)) from error
