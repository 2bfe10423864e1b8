"""The relative imports that are read from a JavaScript file's text."""

import pytest

from enforce.runners.node.imports import imported_by


@pytest.mark.parametrize(
    "statement",
    [
        "import defer * as rates from './rates.js';",
        "import.defer('./rates');",
        "export type * from './rates';",
        "type Rates = typeof import('./rates');",
        "import(/* webpackIgnore: true */ './rates');",
        "require(`./rates`);",
    ],
)
def test_an_import_is_resolved_to_its_file(tmp_path, statement):
    (tmp_path / "rates.ts").touch()
    (tmp_path / "config.ts").write_text(statement)
    assert imported_by(tmp_path, "config.ts") == ["rates.ts"]
