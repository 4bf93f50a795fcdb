"""What every section of the project file is made of."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, ValidationInfo

from whyrec.explain.wording import LANGUAGES


class Section(BaseModel):
    """It refuses a key that it doesn't know. A field's docstring is its help in an editor."""

    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)


def _beside_the_file(path: Path, info: ValidationInfo) -> Path:
    return (info.context or {}).get("folder", Path()) / path.expanduser()


def _url_or_file(database: str, info: ValidationInfo) -> str:
    return (
        database if "://" in database or database == "none" else str(_beside_the_file(Path(database), info))
    )


def _language_or_file(path: Path, info: ValidationInfo) -> Path:
    file = _beside_the_file(path, info)
    return path if str(path) in LANGUAGES and not file.is_file() else file


def _listed(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def _text(value: Any) -> Any:
    return str(value) if type(value) in (int, float) else value


def _text_or_flag(value: Any) -> Any:
    return str(value).lower() if isinstance(value, bool) else _text(value)


File = Annotated[Path, AfterValidator(_beside_the_file)]  # It is taken from the project file's folder.
Wording = Annotated[Path, AfterValidator(_language_or_file)]
Database = Annotated[str, AfterValidator(_url_or_file)]
# It may be typed as a number, as an id or a column's place is.
Text = Annotated[str, BeforeValidator(_text)]
ONE_OR_MANY = BeforeValidator(_listed)
Texts = Annotated[tuple[Text, ...], ONE_OR_MANY]
Values = Annotated[tuple[Annotated[str, BeforeValidator(_text_or_flag)], ...], ONE_OR_MANY]
