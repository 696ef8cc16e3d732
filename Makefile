# The usual entry points. Each installs the Debian packages that it lacks.

JOBS ?= $(shell nproc)
PRESET ?= release
MEMBERS ?= 0
BUILD := $(if $(filter release,$(PRESET)),build,build/$(PRESET))

.PHONY: build demo test sandbox lint format clean configure

build: configure
	cmake --build --preset $(PRESET) -j $(JOBS) --target troupe

configure:
	@scripts/install-packages.sh build
	@test -f $(BUILD)/build.ninja || cmake --preset $(PRESET)

demo: build
	$(BUILD)/troupe simulate -f examples/

test: configure
	@scripts/install-packages.sh test
	cmake --build --preset $(PRESET) -j $(JOBS)
	ctest --preset $(PRESET) --verbose --no-tests=error

sandbox: build
	@scripts/install-packages.sh test
	python3 scripts/sandbox.py --troupe $(BUILD)/troupe --members $(MEMBERS)

lint:
	@scripts/install-packages.sh build test lint
	scripts/lint.sh $(JOBS)

format:
	@scripts/install-packages.sh lint
	git ls-files -z -co --exclude-standard '*.cpp' '*.hpp' | xargs -0 clang-format-19 -i

clean:
	rm -rf build
