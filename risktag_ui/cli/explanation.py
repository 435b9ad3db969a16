"""Why a model gave a text its result, for a person to read."""

from risktag.messages import Step
from risktag.model import Model
from risktag.taxonomy import PATH_SEPARATOR
from risktag.text.markup import plain_text


def describe(model: Model, text: str) -> str:
    [result], text = model.classify([text]), plain_text(text)
    scores = model.score([text])
    lines = [
        f"Result    {result.status}{f' ({result.reason})' if result.reason else ''}  {_path(result.path)}".rstrip(),
        f"Terms     {', '.join(model.cleaner.terms(text)) or 'none'}",
    ]
    if result.candidates:
        lines += ["", "Best paths", *(f"  {n}. {_path(c.path)}" for n, c in enumerate(result.candidates, 1))]
        lines += ["", "Words that drove the first, by what each adds to its logit"]
        pieces = zip(scores.evidence[0].tolist(), scores.contributions[0].tolist(), strict=True)
        lines += [f"  {added:+6.2f}  {text[start:end]}" for (start, end), added in pieces if end]
    return "\n".join(lines)


def _path(steps: list[Step]) -> str:
    return PATH_SEPARATOR.join(f"{step.name} ({step.score:.2f})" for step in steps)
