"""What a customer is told of an attribute or of the context. A column is named only if it is known to be harmless."""

import re

from whyrec.explain.discretion import pattern_of, words_of
from whyrec.explain.narrator import Narrator
from whyrec.scoring.scorer import GroupParts

_FEWEST_MEMBERS = 20  # A smaller group is never spoken of, since a sentence would point at its people.
_LEAST_LIFT = 1.15
# The words of a column's name choose the sentence that fits its values.
_SENTENCES = {
    "trait_hour": "hour",
    "trait_weekday": "weekday",
    "trait_store": "store|shop|branch|outlet",
    "trait_device": "device|device type|device category|platform",
    "trait_place": "country|city|town|region|state|province|county|location",
    "trait_occupation": "occupation|job|job title|profession|role|segment|customer type",
    "trait_age": "age|age group|age range|age band",
}
_CODE = re.compile(r"[\W\d_]*|\w?\w|\w*\d\w*")
# These endings make a noun for a person, whose plural takes an s.
_PERSON = re.compile(
    r"(?i)(?!other$)[a-z/ -]*(er|or|ist|dent|gent|ant|ian|nurse|chef|pilot|architect|executive)"
)


def sentence_for(
    narrator: Narrator, part: GroupParts, column: int, min_people: float
) -> tuple[str, bool] | None:
    """Return what may be said of this candidate, and whether that names the trait."""
    trait, sentences = part.trait, narrator.wording.sentences
    assert trait is not None and part.name is not None
    # The person may be one of those who chose it.
    is_many = trait.people >= max(_FEWEST_MEMBERS, min_people) and trait.choosers[column] > min_people
    if not is_many or trait.lifts[column] < _LEAST_LIFT:
        return None
    name, value = _spoken(part.name), trait.value
    if (trait.is_allowed or _is_harmless(narrator, name, value)) and (key := _key(part.kind, name, value)):
        return narrator.say(sentences[key], name=name, value=value, values=f"{value.lower()}s"), True
    return (narrator.say(sentences["trait_unnamed"]), False) if part.kind == "attribute" else None


def _spoken(column: str) -> str:
    """'StoreID' and 'store_id' are both 'store'."""
    words = words_of(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", column))
    return " ".join(words[:-1] if len(words) > 1 and words[-1] in ("id", "code", "name") else words)


def _is_harmless(narrator: Narrator, name: str, value: str) -> bool:
    never = narrator.wording.never
    is_open = pattern_of(never["open_columns"]).fullmatch(name)
    is_personal = pattern_of(never["personal_values"]).fullmatch(value)
    return bool(is_open) and not is_personal and narrator.discretion.allows_text(name, value)


def _key(kind: str, name: str, value: str) -> str | None:
    key = next((key for key, names in _SENTENCES.items() if re.fullmatch(names, name)), None)
    if key in ("trait_hour", "trait_weekday", "trait_store", "trait_device") and kind == "context":
        return key
    if key == "trait_age" and value[:1].isdigit():
        return key
    if key in ("trait_place", "trait_occupation", "trait_store") and _CODE.fullmatch(value):
        return None
    if key == "trait_place" or (key == "trait_occupation" and _PERSON.fullmatch(value)):
        return key
    return f"trait_{kind}"
