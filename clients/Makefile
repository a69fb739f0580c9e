# The clients' tests need the service and its fault proxy, so cargo runs them: see tests/it/clients.

VENV := ../.tools/clients
NODE := typescript/node_modules
export PATH := $(abspath $(VENV))/bin:$(abspath $(NODE))/.bin:$(PATH)

# The service whose OpenAPI document `types` reads. By default it is built from this checkout.
EARMARK ?=

PIP := $(VENV)/bin/pip --quiet --disable-pip-version-check
NPM_FLAGS := --ignore-scripts --no-audit --no-fund
SOURCES := $(shell find python/src typescript/src -type f -not -name '*.pyc') python/pyproject.toml \
	typescript/package.json typescript/tsconfig.json $(wildcard typescript/tests/*.ts)

.PHONY: install packages types lint

# Builds both packages into dist/, and installs them from there for the tests and the examples.
install: $(VENV)/installed

$(VENV)/installed: $(VENV)/tools $(NODE)/.package-lock.json $(SOURCES)
	$(MAKE) --silent packages
	$(PIP) install --force-reinstall --no-deps dist/*.whl
	set -e; for user in typescript/tests ../examples; do \
		rm -rf $$user/node_modules; \
		npm install --silent --prefer-offline --no-save --no-package-lock $(NPM_FLAGS) --prefix $$user ./dist/*.tgz; \
	done
	$(NODE)/.bin/tsc --project typescript/tests
	@touch $@

packages: $(VENV)/tools $(NODE)/.package-lock.json
	rm -rf dist typescript/dist
	$(PIP) wheel --no-deps --no-build-isolation --wheel-dir dist ./python
	cd typescript && npm pack --silent --pack-destination ../dist

$(VENV)/tools: requirements.txt
	python3 -m venv $(VENV)
	$(PIP) install --requirement requirements.txt
	@touch $@

$(NODE)/.package-lock.json: typescript/package-lock.json
	cd typescript && npm ci $(NPM_FLAGS)
	@touch $@

# Writes the types, the routes' methods and Python's blocking client again. A test fails when they are out of date.
types: $(VENV)/tools $(NODE)/.package-lock.json
	$(if $(EARMARK),,cd .. && cargo build --locked)
	$(VENV)/bin/python generate.py --start $(or $(EARMARK),../target/debug/earmark)
	$(MAKE) --silent install

lint: install
	$(VENV)/bin/ruff check --quiet . ../examples ../scripts
	$(VENV)/bin/ruff format --check --quiet . ../examples ../scripts
	$(VENV)/bin/mypy generate.py python/src ../scripts/*.py
	$(VENV)/bin/mypy python/tests/shopper.py ../examples/*.py
	$(NODE)/.bin/tsc --project ../examples
	cd .. && eslint --config clients/typescript/eslint.config.js clients/typescript examples
	cd typescript && prettier --check --log-level warn src tests/*.ts *.js '!src/types.ts'
