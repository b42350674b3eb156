# Run `make help`. Every target creates .venv when it is missing.

CORPUS ?= cantemist
DATA ?= data
TAGGER ?= crf
PYTHON ?= python3
TORCH_INDEX ?= https://download.pytorch.org/whl/cpu

BIN := .venv/bin
# Only clintag can tell that a file or a model needs an extra. It names that in a file; Make installs it and starts
# again, unless FILE is a stream, which has been spent. If installing did not help, clintag is left to say what it lacks.
CLINTAG = clintag() { \
	needs=$$(mktemp .venv/needs.XXXXXX); trap 'rm -f $$needs' EXIT; last=; \
	until CLINTAG_NEEDS=$$needs $(BIN)/clintag "$$@"; do \
		status=$$?; need=$$(cat $$needs); : >$$needs; \
		case $$need in \
			'') exit $$status;; \
			"$$last") $(BIN)/clintag "$$@"; exit;; \
			*_core_news_*) stamp=.venv/spacy-$${need%%_*};; \
			*) stamp=.venv/extra-$$need;; \
		esac; \
		last=$$need; rm -f $$stamp; $(MAKE) --silent $$stamp >&2 || exit; \
		test -d "$${FILE:-.}" || test -f "$$FILE" || { echo 'Run the command again.' >&2; exit 1; }; \
	done; }; clintag
# setuptools warns at length of every strict editable install.
PIP := PYTHONWARNINGS=ignore $(BIN)/pip install --quiet --constraint constraints.txt
EDITABLE := $(PIP) --no-build-isolation --config-settings editable_mode=strict --editable
TORCH := $(shell grep '^torch==' constraints.txt)
# With a final dot, so that Make takes no folder for a target of the same name.
SOURCE_FOLDERS := $(addsuffix /.,$(shell find app assertion corpus eval features normalization registry taggers -type d ! -name __pycache__))

# A user's paths reach the shell as variables, so that no character in them is ever run.
override FILE := $(value FILE)
export FILE CORPUS DATA MODEL OUT LEXICON TERMINOLOGY PRESET TEXT PER FROM
NAME := $(shell basename -- '$(subst ','\'',$(CORPUS))' | tr -c 'A-Za-z0-9._\n-' _)
MODELS := models/$(NAME)
REPORTS := reports/$(NAME)
KNOWN := $(filter cantemist fracco quaero,$(CORPUS))
option = $(if $($(2)),--$(1) "$$$(2)")
COMMON = --data "$$DATA" $(if $(FORCE),--force) $(ARGS)
FITTING = $(call option,lexicon,LEXICON) $(call option,terminology,TERMINOLOGY) $(call option,preset,PRESET) \
	$(if $(LANGUAGE_CODE),--lang $(LANGUAGE_CODE)) $(if $(SEED),--seed $(SEED)) --cache cache $(COMMON)
OWN_MODEL := $(firstword $(wildcard $(MODELS)/neural $(MODELS)/crf))
WITH_MODEL = $(if $(MODEL),--model "$$MODEL",$(if $(OWN_MODEL),--model $(OWN_MODEL)))
SPACY := .venv/spacy-es .venv/spacy-fr
CORPUS_SPACY := $(if $(filter cantemist,$(KNOWN)),.venv/spacy-es,$(if $(KNOWN),.venv/spacy-fr,$(SPACY)))
# First among a target's prerequisites, so that a Python that cannot train is refused before any download.
TRAIN := .venv/extra-train
EXTRAS := $(if $(filter accurate,$(PRESET)),.venv/extra-transformers)

.PHONY: help install tag normalize train-baseline train-neural cv compare embeddings data corpus has-model \
	test test-real test-gpu lint benchmark shipped-model second-reader
.DEFAULT_GOAL := help
# Two installs at once would damage .venv.
.NOTPARALLEL:

help: ## Show this list
	@sed -n 's/^\([a-z-]*\):.* ## /\1\t/p' Makefile | awk -F'\t' '{ printf "  make %-15s %s\n", $$1, $$2 }'
	@echo
	@echo '  CORPUS=cantemist|fracco|quaero|FOLDER  DATA=data  TAGGER=crf|neural  PRESET=  LEXICON=  TERMINOLOGY='
	@echo '  FROM=shipped|MODEL  LANGUAGE_CODE=  SEED=  MODEL=  OUT=  FORMAT=  PER=tumour  FORCE=1 (replace)  ARGS= (any other clintag option)'

tag: install has-model ## Tag FILE= (a note, a folder or a table) with your model for CORPUS, or the shipped one
	$(if $(FILE),,$(error Say what to tag, as in: make tag FILE=examples/nota.txt))
	@$(CLINTAG) tag $(WITH_MODEL) $(call option,out,OUT) $(if $(FORMAT),--format $(FORMAT)) $(call option,per,PER) \
		$(call option,terminology,TERMINOLOGY) $(COMMON) -- "$$FILE"

normalize: corpus has-model ## Code the annotated mentions of CORPUS, and score the codes
	@$(CLINTAG) normalize "$$CORPUS" $(WITH_MODEL) --out "$${OUT:-$(REPORTS)/normalize}" \
		$(call option,terminology,TERMINOLOGY) $(COMMON)

train-baseline: $(TRAIN) corpus $(CORPUS_SPACY) ## Train the CRF on CORPUS, and write its report
	@$(CLINTAG) train crf "$$CORPUS" --out $(MODELS)/crf --report $(REPORTS)/crf $(FITTING)

train-neural: $(TRAIN) corpus $(if $(FROM),,$(CORPUS_SPACY)) $(EXTRAS) ## Train the BiLSTM-CRF on CORPUS, anew or FROM= a model, and write its report
	@$(CLINTAG) train neural "$$CORPUS" $(if $(OUT),--out "$$OUT",--out $(MODELS)/neural --report $(REPORTS)/neural) \
		$(call option,from,FROM) $(FITTING)

cv: $(TRAIN) corpus $(CORPUS_SPACY) $(EXTRAS) ## Cross-validate TAGGER on CORPUS in ten folds
	@$(CLINTAG) cv "$$CORPUS" --tagger $(TAGGER) --out "$${OUT:-$(REPORTS)/cv-$(TAGGER)}" $(FITTING)

NEURAL_REPORT := $(firstword $(wildcard $(REPORTS)/neural $(REPORTS)/cv-neural))
compare: install $(if $(NEURAL_REPORT),$(TRAIN) $(CORPUS_SPACY)) ## Compare baseline and neural, or any REPORT="A B ..."
	@$(CLINTAG) compare $(or $(REPORT),$(or $(NEURAL_REPORT),$(REPORTS)/neural) \
		--baseline $(REPORTS)/$(if $(filter %/cv-neural,$(NEURAL_REPORT)),cv-crf,crf)) $(call option,out,OUT) $(ARGS)

embeddings: $(TRAIN) $(if $(TEXT),install,corpus) ## Train word vectors and character language models on TEXT=, or on CORPUS
	@$(CLINTAG) embeddings "$${TEXT:-$$CORPUS}" --out "$${OUT:-$(MODELS)/embeddings}" $(call option,preset,PRESET) $(COMMON)

data: install ## Download the three corpora and the ICD-O code list into DATA
	@$(CLINTAG) download cantemist quaero fracco --data "$$DATA"

install: .venv/installed ## Create .venv and install clintag in it, for tagging and scoring

test: install .venv/extra-dev ## Run the tests that need no corpus, GPU or downloaded model
	$(BIN)/pytest $(ARGS)

test-real: install .venv/extra-dev .venv/extra-spark $(SPACY) ## Run the tests on real data, Chromium and Spark
	$(BIN)/pytest tests/real $(ARGS)

test-gpu: corpus .venv/extra-dev .venv/extra-transformers ## Run the CUDA tests, and print the GPU's table
	$(BIN)/pytest tests/taggers -k cuda $(ARGS)
	@$(BIN)/python -m benchmarks --data "$$DATA" gpu

lint: install .venv/extra-dev ## Run ruff, mypy and import-linter
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy -p clintag
	$(BIN)/lint-imports

benchmark: install $(TRAIN) .venv/extra-transformers .venv/extra-spark $(SPACY) $(if $(filter speed,$(or $(TABLE),speed)),.venv/peers/ready) ## Print the docs' tables: all but gpu, or TABLE="NAME ..."
	@$(BIN)/python -m benchmarks --data "$$DATA" $(TABLE)

shipped-model: install $(TRAIN) ## Rebuild the shipped model from CANTEMIST
	@$(CLINTAG) download cantemist --data "$$DATA"
	@$(CLINTAG) train neural cantemist --preset portable --out app/shipped --report reports/cantemist/shipped \
		--cache cache --data "$$DATA" --force

second-reader: install $(TRAIN) ## Fit the learned check of assertion again, after a change to the cues or its features
	@$(BIN)/python -m benchmarks.second_reader

corpus: install
	@$(if $(KNOWN),$(CLINTAG) download $(KNOWN) --data "$$DATA")

has-model:
	$(if $(or $(MODEL),$(OWN_MODEL),$(filter cantemist,$(KNOWN))),,$(error No model for $(NAME) yet. Run: make train-neural CORPUS=$(CORPUS)))

.venv/dependencies: setup.cfg constraints.txt
	@test -x $(BIN)/python || $(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and \
		"clintag needs Python 3.11 or later. Name one, as in: make PYTHON=python3.13")'
	@echo 'Installing clintag into .venv.' >&2
	@test -x $(BIN)/python || $(PYTHON) -m venv .venv
	@$(PIP) --upgrade pip setuptools >&2
	@$(EDITABLE) . >&2
	@touch $@ .venv/installed

# A strict editable install links each file, so it runs again when a folder gains or loses one.
.venv/installed: .venv/dependencies $(SOURCE_FOLDERS)
	@$(EDITABLE) . --no-deps >&2
	@touch $@

.venv/extra-%: .venv/dependencies
	@echo 'Installing the $* extra into .venv.' >&2
	@$(EDITABLE) '.[$*]' >&2
	@touch $@

.venv/extra-train .venv/extra-dev: | .venv/can-train .venv/torch
.venv/extra-transformers: | .venv/torch

.venv/can-train: | .venv/dependencies
	@$(BIN)/python -c 'from clintag.corpus.extras import python_fault; import sys; sys.exit(python_fault() or 0)'
	@touch $@

# On Linux, the usual torch brings several GB of CUDA. Without a card, the CPU build is sought: first where pip
# looks anyway, and then at TORCH_INDEX. If neither has it, the extra installs the usual one.
.venv/torch: .venv/dependencies
	@test "$$(uname)" != Linux || nvidia-smi >/dev/null 2>&1 || $(BIN)/pip show --quiet torch 2>/dev/null || { \
		echo 'Installing the CPU build of torch into .venv.' >&2; \
		$(PIP) --no-deps '$(TORCH)+cpu' 2>/dev/null || \
		$(PIP) --no-deps '$(TORCH)+cpu' --index-url '$(TORCH_INDEX)' --retries 1 --timeout 15 2>/dev/null || \
		echo 'It cannot be had, so the usual build is installed, which is larger.' >&2; }
	@touch $@

# Flair needs older libraries than clintag's, so it has an environment of its own.
.venv/peers/ready: | .venv/installed
	@$(PYTHON) -m venv .venv/peers
	@.venv/peers/bin/pip install --quiet '$(TORCH)' '.[peers,train]' >&2
	@touch $@

$(SPACY): .venv/spacy-%: | .venv/extra-crf
	@$(BIN)/python -c 'import importlib.util as u, sys; sys.exit(not u.find_spec("$*_core_news_md"))' || \
	if command -v micromamba >/dev/null; then \
		micromamba create --yes --quiet --no-deps --prefix "$$PWD/.venv/conda-$*" --channel conda-forge \
			spacy-model-$*_core_news_md=3.8.0 && \
		find .venv/conda-$* -name '$*_core_news_md*' -prune -exec cp -R {} .venv/lib/python*/site-packages ';' && \
		rm -rf .venv/conda-$*; \
	else $(BIN)/python -m spacy download $*_core_news_md; fi
	@touch $@
