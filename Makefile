# Each target installs the Debian packages that it lacks.

PREFIX ?= /usr/local
SWIFTFLAGS ?=

LIBRARY := libcurl4-openssl-dev zlib1g-dev
COMMAND := $(LIBRARY) libssl-dev libxml2-dev
TESTS := $(COMMAND) nginx-light openssl fonts-dejavu-core git curl brotli zstd python3 libyaml-0-2

# Left alone, Swift Testing starts every test at once, and on a small machine they starve each other into timeouts.
WIDTH := --experimental-maximum-parallelization-width
FEW_AT_A_TIME = $(shell swift test --help-hidden | grep -q -e $(WIDTH) && echo $(WIDTH) 4 || echo --no-parallel)

.PHONY: demo test stress fuzz bench lint dist install

demo:
	@Scripts/need $(LIBRARY)
	FIXTURES_PATH="$(CURDIR)/Fixtures" swift run $(SWIFTFLAGS) --package-path Examples/Gallery gallery

test:
	@Scripts/need $(TESTS)
	swift test $(FEW_AT_A_TIME) $(SWIFTFLAGS)

stress:
	@Scripts/need $(TESTS)
	swift run -c release stress 100000

fuzz:
	@Scripts/need $(COMMAND)
	Tests/Fuzz/run $(FUZZ_SECONDS)

bench:
	@Scripts/need $(TESTS) curl wrk time python3-websockets
	swift build -c release --product benchmarks
	Scripts/dist
	swift build --product benchmarks
	@echo "== The library, release"
	@.build/release/benchmarks
	@echo "== The library, debug"
	@.build/debug/benchmarks
	@Benchmarks/build.sh
	@echo "== The command"
	@Benchmarks/fetch.sh .build/dist/release/fixture-fetch
	@Benchmarks/serve.sh .build/dist/release/fixture-fetch
	@Benchmarks/sockets.py .build/dist/release/fixture-fetch

lint:
	git ls-files -z '*.swift' | xargs -0 swift format lint --strict --parallel
	@! git grep -nP '(?<!["`])\bCURL[A-Z]*_[A-Z_0-9]+' -- 'Sources/*.swift' || { echo "Declare these in CCurl/shim.h."; exit 1; }
	@! git grep -nE '[(]percentEncoded:' -- 'Sources/*.swift' || { echo "These can trap on iOS 16. Use URLComponents."; exit 1; }
	@! git grep -nF 'canImport(CCurl)' -- '*.swift' || { echo "That may be true on iOS. Name the platforms."; exit 1; }

dist:
	@Scripts/need $(COMMAND)
	@Scripts/dist

install:
	@Scripts/need $(COMMAND)
	archive=$$(Scripts/dist) && unpacked=$$(mktemp -d) && tar -xzf "$$archive" -C "$$unpacked" --strip-components 1 \
	  && mkdir -p "$(PREFIX)" && cp -Rf "$$unpacked"/* "$(PREFIX)" && rm -r "$$unpacked"
	@echo "Installed $(PREFIX)/bin/fixture-fetch"
