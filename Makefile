# The usual entry points. Each installs the Debian packages that it lacks.

JOBS ?= $(shell nproc)
PRESET ?= release
MEMBERS ?= 0
BENCH ?= live
SEEDS ?= 10000
FUZZ_SECONDS ?= 600
BUILD := $(if $(filter release,$(PRESET)),build,build/$(PRESET))

.PHONY: build demo test package sandbox bench faults fuzz lint format clean configure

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
	ctest --preset $(PRESET) -j $(JOBS) --verbose --no-tests=error

package: build
	@scripts/install-packages.sh package
	cd $(BUILD) && cpack

sandbox: build
	@scripts/install-packages.sh test
	python3 scripts/sandbox.py --troupe $(BUILD)/troupe --members $(MEMBERS)

# BENCH is one of live, offline, full, racks, devices, packing, replay, limits, workers, failover, federation and micro. ARGS=--help lists its options.
bench: build
ifeq ($(BENCH),micro)
	cmake --build --preset $(PRESET) -j $(JOBS) --target troupe_micro
	$(BUILD)/bench/troupe_micro $(ARGS)
else
	@scripts/install-packages.sh bench
	PYTHONPATH=scripts python3 bench/$(BENCH).py $(BUILD)/troupe $(ARGS)
endif

faults: configure
	cmake --build --preset $(PRESET) -j $(JOBS) --target troupe_faults
	seq 0 $$(($(JOBS) - 1)) | xargs -P $(JOBS) -I @ \
	  sh -c '$(BUILD)/tests/troupe_faults $$((@ * $(SEEDS) / $(JOBS) + 1)) $$(((@ + 1) * $(SEEDS) / $(JOBS)))'

fuzz:
	@scripts/install-packages.sh build fuzz
	cmake --preset fuzz --log-level=WARNING
	cmake --build build/fuzz -j $(JOBS) --target troupe_fuzz
	scripts/fuzz.sh $(FUZZ_SECONDS) $(ARGS)

lint:
	@scripts/install-packages.sh build test lint
	scripts/lint.sh $(JOBS)

format:
	@scripts/install-packages.sh lint
	git ls-files -z -co --exclude-standard '*.cpp' '*.hpp' | xargs -0 clang-format-19 -i

clean:
	rm -rf build
