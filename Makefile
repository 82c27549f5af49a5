GO ?= go
FUZZTIME ?= 30s
BENCHFLAGS ?=
# For dist: the default version is the git tag or commit, and the default targets are all.
VERSION =
TARGETS =
GOLANGCI_LINT_VERSION := v2.15.0

# Where `go install` puts programs.
GOBIN_DIR = $(or $(shell $(GO) env GOBIN),$(firstword $(subst :, ,$(shell $(GO) env GOPATH)))/bin)
GOLANGCI_LINT = $(GOBIN_DIR)/golangci-lint
JS_TOOLS = tools/js/node_modules
EXTENSION = tools/editors/vscode

.PHONY: build test race lint lint-js lint-py linter fuzz limits bench dist dist-check

build:
	$(GO) build -o bin/ibscript ./cmd/ibscript

test:
	$(GO) test ./...
	$(GO) test -C tools ./...
	$(MAKE) race

race:
	GO=$(GO) tools/race.sh

lint: linter lint-js lint-py
	@unformatted=$$(gofmt -l . | sed /node_modules/d) && [ -z "$$unformatted" ] || { echo "run gofmt -w on:" $$unformatted >&2; exit 1; }
	$(GOLANGCI_LINT) run ./...
	cd tools && $(GOLANGCI_LINT) run ./...
	$(GO) vet ./...
	$(GO) vet -C tools ./...
	$(GO) mod tidy -diff
	$(GO) mod tidy -C tools -diff

# The scripts of each page are checked together with those that the pages share.
lint-js: $(JS_TOOLS)/.package-lock.json $(EXTENSION)/node_modules/.package-lock.json
	$(JS_TOOLS)/.bin/eslint --config tools/js/eslint.config.js --max-warnings 0 report $(EXTENSION)
	$(JS_TOOLS)/.bin/tsc --project tools/js/tsconfig.html.json
	$(JS_TOOLS)/.bin/tsc --project tools/js/tsconfig.view.json
	$(JS_TOOLS)/.bin/tsc --project tools/js/tsconfig.vscode.json

# mypy must be installed beside cocotb, whose types it reads.
lint-py:
	cd sim && ruff check . && ruff format --check . && mypy

%/node_modules/.package-lock.json: %/package-lock.json
	cd $* && npm ci --ignore-scripts --no-audit --no-fund

# Installs the pinned golangci-lint unless it is there already.
linter:
	@$(GOLANGCI_LINT) version 2>/dev/null | grep -qF 'version $(GOLANGCI_LINT_VERSION:v%=%) ' || \
		$(GO) install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_LINT_VERSION)

fuzz:
	GO=$(GO) tools/fuzz.sh $(FUZZTIME)

limits:
	GO=$(GO) tools/limits.sh

bench: build
	$(GO) build -C tools -o ../bin/ ./bench
	bin/bench $(BENCHFLAGS)

dist:
	$(GO) build -C tools -o ../bin/ ./dist
	bin/dist -version '$(VERSION)' -targets '$(TARGETS)'

# Installs what dist built, tries it, and removes it. Needs root on Debian.
dist-check:
	tools/packaging/check.sh
