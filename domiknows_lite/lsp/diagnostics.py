"""What `check` found, placed in the file that is being edited."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

from domiknows_lite.language import syntax
from domiknows_lite.lsp.project import Project
from domiknows_lite.runs.programs import Checked
from domiknows_lite.util.errors import InputWarning, Source


class Diagnostic(NamedTuple):
    """`origin` is the true place of one that stands at an `import`."""

    message: str
    source: Source
    is_error: bool
    code: str | None = None
    origin: Source | None = None


def diagnostics(project: Project, path: Path, checked: Checked) -> list[Diagnostic]:
    """An imported file's errors and warnings are shown at the statement that imports it."""
    here = Source(str(path), 1, 1)
    statements = checked.file.statements if checked.file else ()
    imports = [one for one in statements if isinstance(one, syntax.Import) and one.source.file == here.file]

    def importing(file: str) -> Source:
        wanted = Path(file.removesuffix(" (annotation)")).resolve()
        for one in imports if imports[1:] else ():
            imported = path.parent / str(one.path.value)
            if wanted in (project.imports(imported) if imported.suffix.lower() == ".kb" else [imported.resolve()]):
                return one.path.source
        return imports[0].path.source if imports else here

    found = []
    for one in checked.errors.in_order() or (checked.plan.warnings if checked.plan else ()):
        text, source = f"{one.message}\n{one.hint}".strip(), one.source or here
        code = one.code if isinstance(one, InputWarning) else None
        if source.file in (here.file, ""):
            found.append(Diagnostic(text, source if source.line else here, code is None, code))
        else:
            found.append(Diagnostic(f"{source}: {text}", importing(source.file), code is None, code, source))
    for warning in checked.file.warnings if checked.file else ():
        found.append(Diagnostic(warning, importing(warning.partition(": ")[0]), False, "import"))
    return found
