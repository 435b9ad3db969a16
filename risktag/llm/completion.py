"""A server's reply to a chat request."""

from pydantic import BaseModel, Field

from risktag.llm.errors import NoAnswerError


class _Message(BaseModel):
    content: str | None = None
    refusal: str | None = None


class _Choice(BaseModel):
    message: _Message
    finish_reason: str | None = None


class _Tokens(BaseModel):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None


class Completion(BaseModel):
    """The parts of a reply that are used. The library's own types are not validated."""

    choices: list[_Choice] = Field(min_length=1)
    usage: _Tokens | None = None

    def content(self) -> str:
        choice = self.choices[0]
        if choice.message.refusal or choice.finish_reason == "content_filter":
            raise NoAnswerError("the language model refused")
        if choice.finish_reason == "length":
            raise NoAnswerError("the answer was cut short")
        return choice.message.content or ""
