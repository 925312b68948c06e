"""The manual says what the code does. `test_docs_examples.py` runs its examples."""

import ast
import json
import re
import tomllib

import pytest

import agents
import envs
import kkota
from kkota.cli import build_parser
from kkota.suites.benchmarking import standings_table
from kkota.suites.frozen import SUITES, standings_of
from kkota.training.config import Config
from tests.helpers import ROOT, output_of, python
from tests.manual import BLOCK, PAGES, blocks_in, commands_in, file_named_in, text_of

EVERYTHING = "\n".join(map(text_of, PAGES))
BLOCKS = [block for page in PAGES for block in blocks_in(page)]


def prose_of(page):
    return BLOCK.sub("", text_of(page))


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def defaults_in(page):
    return dict(re.findall(r"^\| `([\w.]+)` \| (.*?) ?\| ", text_of(page), re.MULTILINE))


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose_of(page)):
        target = (ROOT / page).parent / path if path else ROOT / page
        assert target.is_file(), path
        assert not anchor or anchor in anchors_of(target), f"{path}#{anchor}"


def test_the_readme_lists_every_page_and_every_picture_is_shown():
    listed = re.findall(r"^\| \[.+?\]\((\S+)\) \|", text_of("README.md"), re.MULTILINE)
    assert sorted(["README.md", *listed]) == sorted(PAGES)
    for picture in (*ROOT.glob("docs/**/*.png"), *ROOT.glob("docs/**/*.svg")):
        assert f"{picture.name})" in EVERYTHING


def test_the_source_names_only_pages_that_exist():
    folders = "envs", "agents", "kkota", "benchmarks", "configs", "examples", "notebooks"
    files = (file for folder in folders for file in (ROOT / folder).rglob("*"))
    missing = [
        f"{file.relative_to(ROOT)}: {page}"
        for file in files
        if file.suffix in (".py", ".toml", ".ipynb", ".html", ".js")
        if "node_modules" not in file.parts
        for page in re.findall(r"docs/[\w-]+\.md", text_of(file))
        if page not in PAGES
    ]
    assert missing == []


@pytest.mark.slow
def test_the_site_builds_offline_with_formulas_and_the_public_names(tmp_path):
    output_of(python("-m", "sphinx", "-q", "-W", "-c", ROOT / "docs", ROOT, tmp_path))
    assert "docs/tutorial.html" in text_of(tmp_path / "index.html")
    for page in tmp_path.rglob("*.html"):
        assert not re.search(r'<(script|link|img)[^>]*"(https?:)?//', text_of(page)), page
    method = text_of(tmp_path / "docs" / "method.html")
    assert method.count('display="block"') == text_of("docs/method.md").count("```math") > 0
    assert not re.search(r"\\[a-z]|\$", method)  # LaTeX that was left as it is
    shown = re.findall(r'<dt [^>]*id="(\w+\.\w+)"', text_of(tmp_path / "docs" / "api.html"))
    exported = {f"{m.__name__}.{name}" for m in (envs, agents, kkota) for name in m.__all__}
    assert set(shown) == exported - {"envs.GAMES", "kkota.__version__"}


def test_every_command_is_valid():
    """Here are also those that no test can run, such as pip's, a server's and a cluster's."""
    extras = tomllib.loads(text_of("pyproject.toml"))["project"]["optional-dependencies"]
    for words in (words for block in BLOCKS for words in commands_in(*block)):
        match [words[0].split("/")[-1], *words[1:]]:
            case ["kkota", *arguments]:
                build_parser().parse_args(arguments)
            case ["python", "train.py" | "evaluate.py" as script, *arguments]:
                build_parser().parse_args([script.removesuffix(".py"), *arguments])
            case ["pip", "install", *arguments] | ["python", "-m", "pip", "install", *arguments]:
                from pip._internal.commands import create_command

                options, projects = create_command("install").parse_args(arguments)
                (project,) = projects + options.editables
                assert project.removeprefix(".[").removesuffix("]") in extras
                assert all((ROOT / file).is_file() for file in options.constraints)
            case ["curl", url, *_, "-d", body]:
                assert url.endswith(f":{build_parser().parse_args(['serve']).port}/move")
                assert envs.view_from(json.loads(body)).legal_moves[-1] == "bid3"
            case ["make", _] | ["python", "-m", "venv" | "pytest", *_]:
                pass
            case [program, *_]:
                assert program in ("source", "export", "tensorboard")


def test_make_has_every_target_that_is_named():
    targets = re.findall(r"^(\w+):", text_of("Makefile"), re.MULTILINE)
    assert set(re.findall(r"(?m)(?:^|`)make (\w+)(?:`| +#|$)", EVERYTHING)) <= set(targets)


def test_the_benchmarks_have_the_parts_and_flags_that_are_named():
    for script, arguments in re.findall(r"`python (benchmarks/\w+\.py)([^`]*)`", EVERYTHING):
        for word in re.findall(r"(?<!\S)(?:--)?[a-z_-]+", arguments):
            assert re.search(rf'"{word}"|def {word}\(', text_of(script)), (script, word)


def test_every_flag_and_every_name_of_release_2_is_documented():
    code = " ".join(re.findall(r"```.*?```|`[^`]+`", EVERYTHING, re.DOTALL))
    words = set(re.findall(r"--[\w-]+|\w+", code))
    promised = json.loads(text_of("tests/frozen/release-2/pins.json"))["names"]
    commands = next(action for action in build_parser()._actions if action.dest == "command")
    flags = [flag for parser in commands.choices.values() for flag in parser._option_string_actions]
    names = {re.findall(r"[\w-]+", name)[-1] for name in promised + flags}
    assert names - words <= {"-h"}


def test_excerpts_are_what_their_files_hold():
    for name, code in (file_named_in(code) for _, code in BLOCKS):
        assert not name or not (ROOT / name).exists() or code in text_of(name), name


@pytest.mark.parametrize("name", ["__init__.py", "rules.py", "game.py"])
def test_the_guide_has_all_of_the_toy_game(name):
    source, guide = text_of(f"tests/race/{name}"), text_of("docs/contributing.md")
    module = ast.parse(source)
    for statement in module.body[bool(ast.get_docstring(module)) :]:
        if not isinstance(statement, ast.Import | ast.ImportFrom):
            assert ast.get_source_segment(source, statement) in guide


def test_the_deal_files_that_are_shown_can_be_read():
    (short,) = (code for language, code in blocks_in("docs/files.md") if language == "json")
    assert envs.view_from(json.loads(short)).legal_moves == ("pass", "bid3")
    (known,) = (code for language, code in blocks_in("docs/playing.md") if language == "json")
    assert json.loads(known) == json.loads(text_of("examples/at_the_table.json"))


def test_the_tables_of_fields_and_options_are_the_codes(game):
    page, played = text_of(f"docs/{game}.md"), envs.get_game(game).versions()[-1]
    for layout in (played.observation_layout, played.hidden_layout):
        for name, span, high, meaning in layout.fields.values():
            width = span.stop - span.start
            assert f"| `{name}` | {span.start} | {width} | {high} | {meaning} |" in page
    assert all(f"| `{option.name}` |" in page for option in played.options)
    for name in (*played.move_layout, *played.history_layout):
        assert f"| `{name}` |" in text_of("docs/environments.md")


def test_every_config_key_is_listed_with_its_default():
    rows = defaults_in("docs/training.md")
    for key, value in Config(game="sasaki").model_dump().items():
        is_section = isinstance(value, dict) and key != "rules"
        defaults = {f"{key}.{k}": v for k, v in value.items()} if is_section else {key: value}
        for name, default in defaults.items():
            assert name in rows
            if isinstance(default, int | float):
                assert json.loads(rows[name]) == default, name
            elif default and name != "game":
                assert rows[name] == f"`{default}`"


def test_every_setting_of_search_is_listed_with_its_default():
    rows = defaults_in("docs/search.md")
    for name, default in agents.SearchParameters().model_dump().items():
        assert json.loads(rows[name]) == pytest.approx(default, rel=1e-3), name


@pytest.mark.parametrize("suite", SUITES)
def test_the_standings_are_the_shipped_ones(suite):
    section = text_of("docs/results.md").split("### Standings")[1].split("###")[0]
    heads, _, *rows = (line.split("|") for line in section.splitlines() if line.startswith("|"))
    cells = [row[heads.index(f" `{suite}` ")].split("(")[0].strip() for row in rows]
    shipped = standings_table(suite, standings_of(suite)).to_markdown().replace("-", "−")
    scores = re.findall(
        r"^\| (?!zoo)\S+ \| ([+−]\d.*?) \|", shipped.replace("\\", ""), re.MULTILINE
    )
    assert sorted(filter(None, cells)) == sorted(scores)
