PYTHON ?= python3
VENV ?= .venv
EXTRAS ?= dev
BIN := $(VENV)/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
INSTALLED := $(VENV)/.installed
CPU_TORCH := https://download.pytorch.org/whl/cpu
SITE_PACKAGES := import sysconfig; print(sysconfig.get_path('purelib'))
DEMO := runs/demo-$(shell date +%Y%m%d-%H%M%S)

.PHONY: install install-trainers install-benchmarl demo test test-slow test-trainers test-benchmarl test-wheel lint docs

install: $(INSTALLED)

# PyPI's Linux build of torch brings gigabytes of CUDA libraries, so look for the CPU build first: where pip already
# looks, then in PyTorch's own index. The other systems have no `+cpu` build and need none.
$(INSTALLED): pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
ifdef OVER
	$(OVER)/python -c "$(SITE_PACKAGES)" > "$$($(BIN)/python -c "$(SITE_PACKAGES)")/over.pth"
endif
	if [ "$$(uname)" = Linux ]; then \
	  $(BIN)/python -m pip install -q "$$(grep ^torch constraints.txt)+cpu" 2>/dev/null || \
	  $(BIN)/python -m pip install -q -c constraints.txt torch --index-url $(CPU_TORCH); \
	fi
	$(BIN)/python -m pip install -q -c constraints.txt -e ".[$(EXTRAS)]"
	touch $@

demo: $(INSTALLED)
	$(BIN)/castle train quick --out $(DEMO)
	$(BIN)/castle benchmark random heuristic $(DEMO) --episodes 20000 --record $(DEMO)/games --only-worse --keep 1

test: $(INSTALLED)
	$(BIN)/python -m pytest -n 2 -rs

test-slow: $(INSTALLED)
	$(BIN)/python -m pytest -n 2 --dist worksteal -rs -m slow --ignore tests/trainers --ignore tests/adapters

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

# A warning fails the build, and a link to a missing file or heading gives one. Sphinx checks only the pages that it
# reads anew, so it is told to read them all.
docs: $(INSTALLED)
	$(BIN)/python scripts/docs/reference.py
	$(BIN)/sphinx-build --quiet --fresh-env --fail-on-warning docs build/site
	@echo "Open build/site/index.html"

# Ray and JaxMARL pin an older Gymnasium, and moviepy an older Pillow, so they get a venv of their own. It lies
# over the main one, and holds only what that lacks or has in another version.
install-trainers: $(INSTALLED)
	$(MAKE) install VENV=.venv-trainers OVER=$(BIN) EXTRAS=dev,grpo,jaxmarl,ray,torchrl,video

test-trainers: install-trainers
	$(subst $(VENV),.venv-trainers,$(BIN))/python -m pytest -n 2 --dist loadfile -rs -m slow tests/trainers
	$(subst $(VENV),.venv-trainers,$(BIN))/python -m pytest -rs tests/render -k record_video

# BenchMARL pins an older TorchRL.
install-benchmarl:
	$(MAKE) install VENV=.venv-benchmarl EXTRAS=test,benchmarl

test-benchmarl: install-benchmarl
	$(subst $(VENV),.venv-benchmarl,$(BIN))/python -m pytest -n 2 -rs -m slow tests/adapters/test_benchmarl.py

test-wheel: $(INSTALLED)
	$(BIN)/python scripts/checks/check_install.py wheel
