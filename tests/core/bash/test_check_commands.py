import pytest

from shortlog_core.bash.check_commands import named_check
from shortlog_core.bash.marks import untraced_mark
from shortlog_core.bash.syntax import parse
from shortlog_core.bash.verdicts import summaries

CHECKS = {
    "test": """
        pytest -q | uv run --with rich pytest | python -m unittest | python manage.py test app | node --test
        mise run test:ci | mise exec -- go test ./... | task test | nx test app | nx run app:test | turbo run test
        nx run-many -t test | pnpm --filter web test | pnpm -r run test | yarn workspace web test | npm t
        npx playwright test | npx cypress run | bazel test //... | hatch test | hatch run test:cov | cargo -q test
        docker compose run --rm app pytest | docker compose -f ci.yml exec -T web python manage.py test
        docker run --rm -v .:/src image sh -c 'make test' | kubectl exec pod -- pytest | conda run -n env pytest
        xcodebuild -scheme App -destination 'platform=iOS' test | flutter test | sbt test | sbt 'testOnly a.B'
        zig build test | composer test | composer run-script test | vendor/bin/phpunit | php artisan test
        ./gradlew :app:testDebugUnitTest | mvn clean test | cargo +nightly test build | cargo nextest run
        bash scripts/run-tests.sh | ./test.sh unit | xvfb-run -a npm test | bundle exec rspec | bin/rails test
        meson test -C build | stack test | dune runtest | nix develop -c cargo test | deno task test | uvx tox
        ./test | ./mill core.test | clj -M:dev:test | make unit | rebar3 eunit
        mix test.coverage
        pnpm playwright test | pnpm turbo run test | deno run -A api-test.ts | sbt 'core/testOnly a.B'
    """,
    "types": "mypy . | npx tsc --noEmit | npm run type-check | pnpm check:types | cargo check | ty check",
    "lint": """
        ruff check | uvx ruff format --check | go vet ./... | golangci-lint run | npx eslint@9 . | mise run lint:go
        cargo clippy | cargo fmt --check | gofmt -l . | bunx biome check | flutter analyze | bash -n run.sh
        pnpm biome check . | stack exec hlint -- src | ormolu --mode=check a.hs | php-cs-fixer fix --dry-run
    """,
    "build": "make | make -j4 | make all | go build ./... | npm run build | cmake --build out | mvn install | gcc a.c",
    "check": """
        nx affected -t build,test | make check | make lint test
        npm run ci | pre-commit run -a | ./gradlew check | terraform validate
    """,
}
NO_CHECKS = """
    cat test.log | git checkout test | pip install pytest | uv add --dev pytest | npm install -D jest | npm ci
    mkdir build | rm -rf build | cd test | chmod +x test.sh | docker logs test | docker run --rm image cat test.log
    docker compose run app pip install pytest | docker compose up -d | pytest --version | pytest --collect-only
    golangci-lint version | pre-commit install | npx playwright install | make clean | make install | npm run dev
    npm run test:setup | ruff format | gofmt -l -w . | /tmp/app-test status | python -c 'import test' | gh pr checks
    brew install shellcheck | go install golangci-lint | go run ./cmd/app | mise tasks | mise run fmt | which pytest
    git push origin test | pnpm --filter e2e install | go mod tidy | ssh build uptime | code test.py
    docker push test | go run /tmp/a_test.go | cmake -S . -B build | pnpm add test
    apt-get -y install build-essential | npm --prefix e2e ci | make healthcheck
    cargo test --no-run | pytest -h | make -n test
    ninja -C build install
    brew tap a/b | bash test-harness.sh setup-repo
"""


def listed(text):
    return [command.strip() for line in text.strip().split("\n") for command in line.split(" | ")]


def kind_of(source):
    check = named_check(parse(source).commands[0])
    return check and check.kind


@pytest.mark.parametrize(("kind", "command"), [(kind, one) for kind in CHECKS for one in listed(CHECKS[kind])])
def test_a_check_is_known_by_what_it_starts(kind, command):
    assert kind_of(command) == kind


@pytest.mark.parametrize("command", listed(NO_CHECKS))
def test_naming_is_not_running(command):
    assert kind_of(command) is None


@pytest.mark.parametrize(
    ("output", "verdict"),
    [
        ("# tests 30\n# pass  8\n# fail 22", "22 failed, 8 passed"),
        ("\t Executed 12 tests, with 2 failures (0 unexpected) in 0.1 (0.2) seconds", "2 failed, 10 passed"),
        ("OK (3 tests, 5 assertions)", "3 passed"),
        ("FAILURES!\nTests: 3, Assertions: 5, Failures: 1.", "1 failed, 2 passed"),
        ("[info] Tests: succeeded 3, failed 1, canceled 0, ignored 0, pending 0", "1 failed, 3 passed"),
        ("00:02 +5 -1: Some tests failed.", "1 failed, 5 passed"),
        ("7 tests completed, 1 failed", "1 failed, 6 passed"),
        ("All 3 tests passed.", "3 passed"),
        ("ok | 3 passed | 0 failed (12ms)", "3 passed"),
        ("web:test:  Tests  4 passed (4)", "4 passed"),
        ("app-1  | === 2 failed, 1 passed in 0.1s ===", "2 failed, 1 passed"),
        ("ok  \tapp/a\t0.1s\nFAIL", "1 package failed"),
        ("[lint:go] 0 issues.", "no issues"),
        ("a.go:1:2: unused (unused)\n1 issues:\n* unused: 1", "1 issue"),
        ("I think that 3 tests failed here", None),
        ("3 failed", None),
    ],
)
def test_a_summary_is_read(output, verdict):
    assert [summary.outcome.verdict for summary in summaries(output)] == ([verdict] if verdict else [])


GO_PASSED = "ok  \tapp\t0.1s\n"


@pytest.mark.parametrize(
    ("command", "exit_code", "output", "checks"),
    [
        ("go test ./... && make lint", 2, GO_PASSED + "1 issues:", "test ✓, lint ✗"),
        ("go build ./... && go test ./...", 1, "a.go:1:2: undefined: x", "build ✗"),
        ("go build && go vet && go test", 1, "a.go:1:2: unreachable code", "lint ✗"),
        ("go test ./... && git push", 1, GO_PASSED + "error: no upstream", "test ✓"),
        ("mise run test | tail -2", 0, GO_PASSED + "[test] ERROR task failed", "test ✗"),
        ("make lint && make test", 2, "oops", "lint ?, test ?"),
        ("go test -v ./... | head -1", 0, "=== RUN TestA", "test ?"),
        ("go build ./... | head", 0, "", "build ✓"),
        ("./go.sh", 0, "4 passed in 0.1s", "test ✓"),
        ("git commit -m x", 0, "$ tsc --noEmit\n 4 pass\n 0 fail", "test ✓, types ✓"),
        ("unheard-of spec/", 0, "4 passed in 0.1s", "test ✓"),
        ("tmux capture-pane -p", 0, "4 passed in 0.1s", ""),
        ("tail ci.log", 0, "4 passed in 0.1s", ""),
        ("gh run view --log", 0, "4 passed in 0.1s", ""),
        ("mise run duplicates", 0, "8 issues:", ""),
    ],
)
def test_each_check_of_an_untraced_command_gets_its_own_outcome(command, exit_code, output, checks):
    def mark_of(check):
        if not check.certain:
            return "?"
        return "✓" if check.ok else "✗"

    found = untraced_mark(parse(command), exit_code, output).checks
    assert ", ".join(f"{check.kind} {mark_of(check)}" for check in found) == checks


@pytest.mark.parametrize("output", ["ci/go.sh: line 16: DIR: unbound variable", "(eval):1: no matches found: *.x"])
def test_a_shells_complaint_behind_a_pipe_is_a_failure(output):
    assert untraced_mark(parse("bash ci/go.sh *.x | head"), 0, output).failed


def test_a_hook_that_refuses_a_commit_behind_a_pipe_is_a_failure():
    assert untraced_mark(parse("git commit -m x | tail"), 0, "husky - pre-commit script failed (code 1)").failed


def test_a_command_that_starts_itself_over_and_over_is_no_check():
    assert kind_of("x " + "run " * 1500) is None


@pytest.mark.parametrize(
    ("command", "output", "verdict"),
    [
        ("which zsh", "", "not found"),
        ("which bash zsh", "/bin/bash", "not all found"),
        ("grep a x; grep b x", "", "no match"),
        ("grep a x; grep b x", "a", ""),
    ],
)
def test_a_negative_result_is_not_said_of_what_was_found(command, output, verdict):
    assert untraced_mark(parse(command), 1, output)[:2] == (False, verdict)


@pytest.mark.parametrize(
    ("output", "failed"),
    [
        ("cat: illegal option -- A\nusage: cat [-belnstuv] [file ...]", True),
        ("error: unexpected argument '-A' found\n\n  tip: use --\n\nUsage: cat [OPTIONS]", True),
        ("cat: a.py: not a regular file", True),
        ("# The tool\n\nerror: unknown option\nusage: tool", False),
    ],
)
def test_a_viewer_that_is_called_wrongly_has_failed_behind_a_pipe_too(output, failed):
    assert untraced_mark(parse("cat -A a.py | head"), 0, output).failed == failed
