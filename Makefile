# `make run` serves the demo. `make test` runs every test, and fetches what they need into .tools.

TOOLS   := .tools
BIN     := $(TOOLS)/bin
MODULES := $(patsubst %/go.mod,%,$(wildcard ./go.mod */go.mod */*/go.mod))

.DELETE_ON_ERROR:
.PHONY: build run dist image unit test lint generate screenshot fuzz bench tools clean FORCE

build: bin/pvestack_exporter

# Go knows best whether these are out of date.
bin/pvestack_exporter: FORCE
	scripts/build $@

bin/pvestack_exporter.race: FORCE
	go build -race -o $@ ./cmd/pvestack_exporter

run: build
	bin/pvestack_exporter --demo

dist: $(BIN)/nfpm
	scripts/dist $(BIN)/nfpm

# Podman and buildah take the same arguments.
IMAGE_BUILD ?= docker build
IMAGE       ?= pvestack_exporter:dev
image:
	$(IMAGE_BUILD) --build-arg VERSION=$(or $(VERSION),$(shell scripts/version)) --build-arg REVISION=$(shell git rev-parse HEAD) --tag $(IMAGE) .

# The tests that need no other program.
unit:
	go test ./...

test: tools bin/pvestack_exporter bin/pvestack_exporter.race
	go test -race -timeout=30m ./...
	cd dashboards/generator && go test -count=1 ./...
	cd test && go test -count=1 -p=1 -parallel=4 -timeout=45m ./...

lint: $(addprefix $(BIN)/,golangci-lint shellcheck actionlint)
	$(BIN)/shellcheck scripts/* deploy/deb/p* deploy/completions/*.bash .ci/run
	$(BIN)/actionlint -shellcheck=$(BIN)/shellcheck .github/workflows/*.yml
	for module in $(MODULES); do \
		(cd $$module && go mod tidy -diff && go vet ./... && $(CURDIR)/$(BIN)/golangci-lint run ./...) || exit; \
	done

# Rewrites the golden files, the dashboards and the generated pages of docs/.
# The tests fail while they differ.
generate:
	UPDATE_GOLDEN=1 go test ./...
	cd dashboards/generator && UPDATE_GOLDEN=1 go test -count=1 ./...

# Rewrites the README's picture of the demo.
screenshot: build $(if $(shell command -v chromium),,$(BIN)/chromium)
	cd test && PVESTACK_README_SCREENSHOT=$(CURDIR)/docs/overview.png go test -count=1 -run '^TestScreenshot$$' ./page

FUZZ_TIME ?= 20s
fuzz:
	for package in $$(git grep -l '^func Fuzz' -- '*_test.go' | xargs -n1 dirname | sort -u); do \
		for target in $$(go test -list '^Fuzz' ./$$package | grep '^Fuzz'); do \
			go test -run '^$$' -fuzz "^$$target$$" -fuzztime $(FUZZ_TIME) -fuzzminimizetime 1s ./$$package || exit; \
		done; \
	done

# docs/performance.md says how to name the peers.
BENCH ?= .
bench: build kubernetes
	cd test && go test -run '^$$' -bench '$(BENCH)' -benchtime 1x -timeout 2h ./bench

clean:
	rm -rf bin dist $(TOOLS)

tools: kubernetes $(addprefix $(BIN)/,prometheus promtool alertmanager helm nfpm shellcheck)
tools: $(foreach program,kube-scheduler kube-controller-manager,$(if $(wildcard $(KUBEBUILDER_ASSETS)/$(program)),,$(BIN)/$(program)))

# These come as Debian packages, so elsewhere they must be on the PATH already.
tools: $(foreach program,buildah chromium systemd-analyze,$(if $(shell command -v $(program)),,$(BIN)/$(program)))

.PHONY: kubernetes
kubernetes: $(BIN)/etcd $(if $(KUBEBUILDER_ASSETS),,$(TOOLS)/kubernetes/bin/kube-apiserver)

$(TOOLS)/kubernetes/bin/kube-apiserver:
	if command -v micromamba >/dev/null; then \
		micromamba create -y -q -p $(CURDIR)/$(TOOLS)/kubernetes -c conda-forge kubernetes-server=1.34 kubernetes-client=1.34; \
	else \
		assets=$$(go run sigs.k8s.io/controller-runtime/tools/setup-envtest@v0.25.3 use 1.34.x --bin-dir $(CURDIR)/$(TOOLS)/envtest -p path) && \
		mkdir -p $(TOOLS)/kubernetes && ln -sfn "$$assets" $(TOOLS)/kubernetes/bin; \
	fi

# envtest's assets have kubectl, but no scheduler or controller manager.
$(BIN)/kube-scheduler $(BIN)/kube-controller-manager: | kubernetes
	if command -v micromamba >/dev/null; then \
		$(MAKE) $(TOOLS)/kubernetes/bin/kube-apiserver; \
	fi
	if [ -x $(TOOLS)/kubernetes/bin/$(@F) ]; then \
		ln -sf ../kubernetes/bin/$(@F) $@; \
	else \
		scripts/go-tool $@ k8s.io/kubernetes@v1.34.1 k8s.io/kubernetes/cmd/$(@F); \
	fi

$(BIN)/etcd:
	scripts/go-tool $@ go.etcd.io/etcd/server/v3@v3.6.17 go.etcd.io/etcd/server/v3

$(BIN)/prometheus $(BIN)/promtool:
	scripts/go-tool $@ github.com/prometheus/prometheus@v0.316.0 github.com/prometheus/prometheus/cmd/$(@F) -tags remove_all_sd

$(BIN)/golangci-lint:
	scripts/go-tool $@ github.com/golangci/golangci-lint/v2@v2.15.0 github.com/golangci/golangci-lint/v2/cmd/golangci-lint

# Debian's build starts only when installed, and the newest does not build from its module.
$(BIN)/alertmanager:
	scripts/go-tool $@ github.com/prometheus/alertmanager@v0.28.1 github.com/prometheus/alertmanager/cmd/alertmanager

$(BIN)/helm:
	if command -v micromamba >/dev/null; then \
		micromamba create -y -q -p $(CURDIR)/$(TOOLS)/helm -c conda-forge kubernetes-helm=4 && \
		mkdir -p $(BIN) && ln -sf ../helm/bin/helm $@; \
	else \
		scripts/go-tool $@ helm.sh/helm/v4@v4.2.4 helm.sh/helm/v4/cmd/helm; \
	fi

$(BIN)/nfpm:
	scripts/go-tool $@ github.com/goreleaser/nfpm/v2@v2.48.0 github.com/goreleaser/nfpm/v2/cmd/nfpm

$(BIN)/actionlint:
	scripts/go-tool $@ github.com/rhysd/actionlint@v1.7.12 github.com/rhysd/actionlint/cmd/actionlint

$(BIN)/shellcheck:
	scripts/deb-program $@ $(TOOLS)/shellcheck shellcheck usr/bin/shellcheck

$(BIN)/buildah:
	scripts/deb-program $@ $(TOOLS)/buildah buildah usr/bin/buildah

$(BIN)/chromium:
	scripts/deb-program $@ $(TOOLS)/chromium chromium usr/lib/chromium/chromium

$(BIN)/systemd-analyze:
	scripts/deb-program $@ $(TOOLS)/systemd systemd usr/bin/systemd-analyze
