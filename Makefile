# Each target builds the virtual environment it needs, and builds it again when pyproject.toml changes.
PYTHON ?= python3

.PHONY: demo test lint bench clean

demo: .venv/installed
	.venv/bin/somlab demo $(ARGS)

# Without its bytecode, each process that a test starts would compile somlab again.
test: .venv-test/installed
	PYTHONDONTWRITEBYTECODE= .venv-test/bin/pytest --numprocesses auto --maxprocesses 4 --dist worksteal $(ARGS)

lint: .venv-test/installed
	.venv-test/bin/ruff check .
	.venv-test/bin/ruff format --check .
	.venv-test/bin/mypy
	.venv-test/bin/lint-imports

clean:
	rm -rf .venv .venv-test .venv-bench

.venv-test/installed: EXTRAS = [test,lint]
.venv-bench/installed: EXTRAS = [bench]
.venv/installed .venv-test/installed .venv-bench/installed: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "somlab needs Python 3.11 or newer: try make PYTHON=python3.12")'
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/python -m pip install --quiet --disable-pip-version-check --editable ".$(EXTRAS)"
	touch $@

# The peers are installed for this alone. R's kohonen and a GPU have their own lines in docs/speed.md and docs/gpu.md.
bench: .venv-bench/installed
	for name in batch frames online family calls; do .venv-bench/bin/python benchmarks/$$name.py || exit; done > speed-results.md
	.venv-bench/bin/python benchmarks/chart.py speed-results.md speed-results.png
	@cat speed-results.md
