# One set of flags for every build, so that all of them share Go's cache.
export CGO_ENABLED := 0
export GOFLAGS := -trimpath -buildvcs=false $(GOFLAGS)
export GOWORK := off

BUILDER := go run go.opentelemetry.io/collector/cmd/builder@v0.165.0
# Go itself decides what is stale. -mod=mod lets a generated module follow our imports.
COMPILE = go build -ldflags='-s -w'
COMPILE_GENERATED = $(COMPILE) -mod=mod
PYTHON = $(shell git ls-files '*.py')
PLATFORMS ?= linux-amd64 linux-arm64 darwin-amd64 darwin-arm64
VERSION := $(shell sed -n 's/^const Version = "\(.*\)"/\1/p' internal/version/version.go)

.PHONY: build collector cli gateway test test-fleet lint demo live experiment eval bench soak dist clean
.DELETE_ON_ERROR:

build: collector cli

collector: build/collector/generated
	cd build/collector && $(COMPILE_GENERATED) -o ../../bin/otelcol-flippoint .

cli:
	$(COMPILE) -o bin/flippoint ./cmd/flippoint

gateway: build/gateway/generated
	cd build/gateway && $(COMPILE_GENERATED) -o ../../bin/otelcol-gateway .

build/collector/generated: builder-config.yaml go.mod
build/gateway/generated: deploy/gateway-builder.yaml
build/collector/generated build/gateway/generated:
	mkdir -p $(@D)
	$(BUILDER) --skip-compilation --config $<
	touch $@

# RACE=1 needs a C compiler. e2e tests the binaries, which Go's test cache cannot see.
test: build
	$(if $(RACE),CGO_ENABLED=1) go test $(if $(RACE),-race) $$(go list ./... | grep -v '/e2e$$')
	go test -count=1 -timeout 30m -parallel 6 ./e2e

# Replicas and installs. Needs Java, Maven, git, and a DSN in FLIPPOINT_TEST_POSTGRES.
test-fleet: build gateway build/kafka dist-$(shell go env GOOS)-$(shell go env GOARCH)
	FLIPPOINT_TEST_FLEET=1 go test -count=1 -timeout 40m -v -run '^TestFleet' ./e2e

build/kafka: e2e/testdata/kafka/pom.xml
	rm -rf $@
	mvn -q -B -f $< org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies -DoutputDirectory=$(CURDIR)/$@

lint:
	golangci-lint run
	ruff check .
	ruff format --check $(PYTHON)
	for folder in $(sort $(dir $(PYTHON))); do mypy --exclude '(^|/)test_|_test\.py$$' $$folder || exit; done

demo: build
	go run ./cmd/demo $(if $(ENDPOINT),--endpoint '$(ENDPOINT)') $(if $(MODEL),--model '$(MODEL)')

live: build
	examples/live.sh

experiment: build
	examples/experiment.sh $(or $(SET),practice)

eval: build
	eval/run.sh $(DATA)

bench: build
	bench/run.sh $(if $(DATA),--data $(DATA)) $(ARGS)

SOAK ?= 30m
soak: build
	FLIPPOINT_SOAK=$(SOAK) go test -count=1 -timeout 0 -v -run '^TestSoak$$' ./e2e

dist: $(PLATFORMS:%=dist-%)
	cd dist && shasum -a 256 *.tar.gz > SHA256SUMS

dist-%: TARGET = GOOS=$(subst -, GOARCH=,$*)
dist-%: NAME = flippoint-$(VERSION)-$*
dist-%: build/collector/generated
	rm -rf build/dist/$(NAME)
	mkdir -p build/dist/$(NAME) dist
	cd build/collector && $(TARGET) $(COMPILE_GENERATED) -o ../dist/$(NAME)/otelcol-flippoint .
	$(TARGET) $(COMPILE) -o build/dist/$(NAME)/flippoint ./cmd/flippoint
	tar -cf - $(wildcard LICENSE* *.md processor/*/*.md exporter/*/*.md) config deploy docs | tar -C build/dist/$(NAME) -xf -
	tar -C build/dist -czf dist/$(NAME).tar.gz $(NAME)

clean:
	rm -rf bin build dist
