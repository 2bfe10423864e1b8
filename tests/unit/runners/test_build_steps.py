"""Which steps of a package's test script run before its tests."""

import json

import pytest

from enforce.runners.node.build_steps import find_build_command


@pytest.mark.parametrize(
    ("scripts", "expected"),
    [
        ({"test": "mocha"}, None),
        ({"pretest": "node -p '1 && 2' > data", "test": "nyc mocha"}, "node -p '1 && 2' > data"),
        ({"test": "npm run lint && npm run build && mocha", "lint": "node l.js", "build": "babel"}, "npm run build"),
        ({"test": "run-s data unit", "data": "./data.sh", "preunit": "sh a", "unit": "mocha"}, "./data.sh && sh a"),
        ({"test": "tsc && mocha dist"}, "tsc"),
        ({"test": "tsc --noEmit && mocha"}, None),
        ({"test": "mocha && node report.js", "posttest": "node clean.js"}, None),
        ({"pretest": "eslint --fix . && node check-licenses.js", "test": "mocha"}, None),
        ({"pretest": "npm ci && docker compose up -d", "test": "mocha"}, None),
        ({"test": "node --test && mocha"}, None),
        ({"test": "cd data && node make.js && cd .. && mocha"}, None),
        ({"pretest": "node fixtures.js", "test": "jest"}, None),
        ({"pretest": "npm test", "test": "mocha"}, None),
    ],
)
def test_only_build_steps_before_the_runner_are_selected(tmp_path, scripts, expected):
    (tmp_path / "package.json").write_text(json.dumps({"scripts": scripts}))
    (tmp_path / "tsconfig.json").write_text('{"compilerOptions": {"outDir": "dist"}}')
    assert find_build_command(tmp_path, "mocha") == (expected and ["npm", "exec", "-c", expected])


def test_tsc_without_an_output_directory_is_a_check(tmp_path):
    (tmp_path / "package.json").write_text('{"scripts": {"test": "tsc && jest"}}')
    (tmp_path / "tsconfig.json").write_text("{}")
    assert find_build_command(tmp_path, "jest") is None
