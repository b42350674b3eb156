# Run `make help`. Every target creates .venv when it is missing.

CORPUS ?= cantemist
DATA ?= data
TAGGER ?= crf
PYTHON ?= python3

BIN := .venv/bin
CLINTAG := $(BIN)/clintag
# setuptools warns at length of every strict editable install.
PIP := PYTHONWARNINGS=ignore $(BIN)/pip install --quiet --constraint constraints.txt
# With a final dot, so that Make takes no folder for a target of the same name.
SOURCE_FOLDERS := $(addsuffix /.,$(shell find app assertion corpus eval features normalization registry taggers -type d ! -name __pycache__))

# A user's paths reach the shell as variables, so that no character in them is ever run.
override FILE := $(value FILE)
export FILE CORPUS DATA MODEL OUT LEXICON TERMINOLOGY PRESET TEXT PER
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
EXTRAS := $(if $(filter accurate,$(PRESET)),.venv/extra-transformers)

.PHONY: help install tag normalize train-baseline train-neural cv compare embeddings data corpus has-model \
	test test-real lint benchmark shipped-model second-reader
.DEFAULT_GOAL := help

help: ## Show this list
	@sed -n 's/^\([a-z-]*\):.* ## /\1\t/p' Makefile | awk -F'\t' '{ printf "  make %-15s %s\n", $$1, $$2 }'
	@echo
	@echo '  CORPUS=cantemist|fracco|quaero|FOLDER  DATA=data  TAGGER=crf|neural  PRESET=  LEXICON=  TERMINOLOGY='
	@echo '  LANGUAGE_CODE=  SEED=  MODEL=  OUT=  FORMAT=  PER=tumour  FORCE=1 (replace)  ARGS= (any other clintag option)'

tag: install has-model ## Tag FILE= (a note, a folder or a table) with your model for CORPUS, or the shipped one
	$(if $(FILE),,$(error Say what to tag, as in: make tag FILE=examples/nota.txt))
	@$(CLINTAG) tag $(WITH_MODEL) $(call option,out,OUT) $(if $(FORMAT),--format $(FORMAT)) $(call option,per,PER) \
		$(call option,terminology,TERMINOLOGY) $(COMMON) -- "$$FILE"

normalize: corpus has-model ## Code the annotated mentions of CORPUS, and score the codes
	@$(CLINTAG) normalize "$$CORPUS" $(WITH_MODEL) --out "$${OUT:-$(REPORTS)/normalize}" \
		$(call option,terminology,TERMINOLOGY) $(COMMON)

train-baseline: corpus $(CORPUS_SPACY) ## Train the CRF on CORPUS, and write its report
	@$(CLINTAG) train crf "$$CORPUS" --out $(MODELS)/crf --report $(REPORTS)/crf $(FITTING)

train-neural: corpus $(CORPUS_SPACY) $(EXTRAS) ## Train the BiLSTM-CRF on CORPUS, and write its report
	@$(CLINTAG) train neural "$$CORPUS" --out $(MODELS)/neural --report $(REPORTS)/neural $(FITTING)

cv: corpus $(CORPUS_SPACY) $(EXTRAS) ## Cross-validate TAGGER on CORPUS in ten folds
	@$(CLINTAG) cv "$$CORPUS" --tagger $(TAGGER) --out "$${OUT:-$(REPORTS)/cv-$(TAGGER)}" $(FITTING)

NEURAL_REPORT := $(firstword $(wildcard $(REPORTS)/neural $(REPORTS)/cv-neural))
compare: install $(if $(NEURAL_REPORT),$(CORPUS_SPACY)) ## Compare baseline and neural, or any REPORT="A B ..."
	@$(CLINTAG) compare $(or $(REPORT),$(or $(NEURAL_REPORT),$(REPORTS)/neural) \
		--baseline $(REPORTS)/$(if $(filter %/cv-neural,$(NEURAL_REPORT)),cv-crf,crf)) $(call option,out,OUT) $(ARGS)

embeddings: $(if $(TEXT),install,corpus) ## Train word vectors and character language models on TEXT=, or on CORPUS
	@$(CLINTAG) embeddings "$${TEXT:-$$CORPUS}" --out "$${OUT:-$(MODELS)/embeddings}" $(call option,preset,PRESET) $(COMMON)

data: install ## Download the three corpora and the ICD-O code list into DATA
	@$(CLINTAG) download cantemist quaero fracco --data "$$DATA"

install: .venv/installed ## Create .venv and install clintag in it

test: install .venv/extra-dev ## Run the tests that need no corpus, GPU or downloaded model
	$(BIN)/pytest $(ARGS)

test-real: install .venv/extra-dev .venv/extra-transformers .venv/extra-spark $(SPACY) ## Run the tests on real data, Chromium and Spark
	$(BIN)/pytest tests/real $(ARGS)

lint: install .venv/extra-dev ## Run ruff, mypy and import-linter
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy -p clintag
	$(BIN)/lint-imports

benchmark: install .venv/extra-transformers $(SPACY) $(if $(filter speed,$(or $(TABLE),speed)),.venv/peers/ready) ## Print the docs' tables: all but gpu, or TABLE="NAME ..."
	@$(BIN)/python -m benchmarks --data "$$DATA" $(TABLE)

shipped-model: install ## Rebuild the shipped model from CANTEMIST
	@$(CLINTAG) download cantemist --data "$$DATA"
	@$(CLINTAG) train neural cantemist --preset portable --out app/shipped --report reports/cantemist/shipped \
		--cache cache --data "$$DATA" --force

second-reader: install ## Fit the learned check of assertion again, after a change to the cues or its features
	@$(BIN)/python -m benchmarks.second_reader

corpus: install
	@$(if $(KNOWN),$(CLINTAG) download $(KNOWN) --data "$$DATA")

has-model:
	$(if $(or $(MODEL),$(OWN_MODEL),$(filter cantemist,$(KNOWN))),,$(error No model for $(NAME) yet. Run: make train-neural CORPUS=$(CORPUS)))

.venv/dependencies: setup.cfg constraints.txt
	@echo 'Installing into .venv; the first time, this takes a few minutes.' >&2
	@test -x $(BIN)/python || $(PYTHON) -m venv .venv
	@$(PIP) --upgrade pip setuptools >&2
	@$(PIP) --no-build-isolation --editable . --config-settings editable_mode=strict >&2
	@touch $@

# A strict editable install links each file, so it runs again when a folder gains or loses one.
.venv/installed: .venv/dependencies $(SOURCE_FOLDERS)
	@$(PIP) --no-build-isolation --no-deps --editable . --config-settings editable_mode=strict >&2
	@touch $@

.venv/extra-%: .venv/dependencies
	@$(PIP) --no-build-isolation --editable '.[$*]' --config-settings editable_mode=strict >&2
	@touch $@

# Flair needs older libraries than clintag's, so it has an environment of its own.
.venv/peers/ready: | .venv/installed
	@$(PYTHON) -m venv .venv/peers
	@.venv/peers/bin/pip install --quiet $$(grep '^torch==' constraints.txt) '.[peers]' >&2
	@touch $@

.venv/spacy-%: | .venv/installed
	@$(BIN)/python -c 'import importlib.util as u, sys; sys.exit(not u.find_spec("$*_core_news_md"))' || \
	if command -v micromamba >/dev/null; then \
		micromamba create --yes --quiet --no-deps --prefix "$$PWD/.venv/conda-$*" --channel conda-forge \
			spacy-model-$*_core_news_md=3.8.0 && \
		find .venv/conda-$* -name '$*_core_news_md*' -prune -exec cp -R {} .venv/lib/python*/site-packages ';' && \
		rm -rf .venv/conda-$*; \
	else $(BIN)/python -m spacy download $*_core_news_md; fi
	@touch $@
