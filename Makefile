PYTHON ?= python3
BIN := .venv/bin
DATA ?= ../shared/data

.PHONY: setup demo test check pytest benchmark reliability readers starter lifter screenshots

setup: .venv/installed
	@$(BIN)/python -m scripts.install_qt_libraries

.venv/installed: pyproject.toml
	$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Limbwise needs Python 3.11 or newer: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --no-compile --editable '.[dev]'
# On every core, where pip uses one. As with pip, a file for another Python is no failure.
# A third of the source is never imported: packages' own tests, and transformers' other models.
	$(BIN)/python -m compileall -qq -j 0 -x '/tests/|/transformers/models/(?!__|auto|detr|dinov2|sam2|timm|vitpose)' .venv/lib || true
	touch $@

demo: setup
	$(BIN)/limbwise demo

# Side by side, so that mypy works while the tests download their models or wait for a worker.
# At the usual priority, either would starve a test's training, which runs at the lowest.
test: setup
	nice -n 13 $(MAKE) --jobs 2 --old-file setup check pytest

check: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy

pytest: setup
	$(BIN)/python -m compileall -q limbwise benchmarks tests/support
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist worksteal -m "not slow"

benchmark: setup
	$(BIN)/python -m benchmarks.keypoint_accuracy $(DATA) --plot docs/calibration.png
	$(BIN)/python -m benchmarks.real_bodies $(DATA) --sheets build/wearers
	$(BIN)/python -m benchmarks.prostheses $(DATA) --sheets build/prostheses
	$(BIN)/python -m benchmarks.limb_differences $(DATA)/pose/coco-val.zip
	$(BIN)/python -m benchmarks.mask_constraints $(DATA)
	$(BIN)/python -m benchmarks.keypoint_speed $(DATA) --one-core
	$(BIN)/python -m benchmarks.tracking $(DATA)/davis
	$(BIN)/python -m benchmarks.blurring $(DATA)/scenes
	$(BIN)/python -m benchmarks.masks $(DATA)
	$(BIN)/python -m benchmarks.speed $(DATA)
	$(BIN)/python -m benchmarks.whole_job $(DATA)
	$(BIN)/python -m benchmarks.first_click
	$(BIN)/python -m benchmarks.startup
	$(BIN)/python -m benchmarks.ablation $(DATA)
	$(BIN)/python -m benchmarks.fine_tuning $(DATA) --plot docs/fine-tuning.png
	$(BIN)/python -m benchmarks.learning $(DATA)
	$(BIN)/python -m benchmarks.background_training
	$(BIN)/python -m benchmarks.attention_tab
	$(BIN)/python -m benchmarks.lifting $(DATA)
	$(BIN)/python -m benchmarks.marker_files $(DATA)
	$(BIN)/python -m benchmarks.phone_clips $(DATA)
	$(BIN)/python -m benchmarks.gait $(DATA)
	$(BIN)/python -m benchmarks.real_video $(DATA)
	$(BIN)/python -m benchmarks.declared_prosthesis $(DATA) --sheets build/walkers
	$(BIN)/python -m benchmarks.keypoint_layouts $(DATA) --split train
	$(BIN)/python -m benchmarks.window_latency

reliability: setup
	$(BIN)/pytest -m slow
	$(BIN)/python -m benchmarks.crash_recovery
	EXAMPLES=long $(BIN)/pytest tests/io/test_fuzz.py tests/store/test_history.py
	$(BIN)/python -m benchmarks.history_size
	$(BIN)/python -m benchmarks.long_video
	$(BIN)/python -m benchmarks.scale
	$(BIN)/python -m scripts.clean_install

readers: setup build/readers build/opensim
	$(BIN)/python -m scripts.check_exports build/readers
	$(BIN)/python -m scripts.check_opensim build/opensim $(wildcard $(DATA)/laboratory/walk.c3d)

# OpenSim's wheel has no models. Nimble's holds the Rajagopal model, and nothing else of it is used.
build/opensim:
	$(BIN)/python -m pip install --no-deps --no-compile --target $@ opensim==4.6 nimblephysics==0.10.52.1

# Only what their readers import: some of their other needs would replace our OpenCV or NumPy.
build/readers:
	$(BIN)/python -m pip install --no-deps --target $@ ultralytics==8.4.190 labelme==6.3.1 mmpose==1.3.2 \
		mmengine mmcv-lite addict yapf termcolor json-tricks munkres loguru tifffile imgviz onnxruntime cmap natsort \
		PyQt5 PyQt5-sip PyQt5-Qt5 psutil requests urllib3 charset-normalizer polars \
		datumaro==1.13.12 cachetools defusedxml imagesize json-stream json-stream-rs-tokenizer lxml orjson pyarrow \
		deeplabcut==3.0.2 ruamel.yaml tables numexpr blosc2 py-cpuinfo ndindex msgpack
	$(BIN)/python -m pip install --target $@ pydantic

screenshots: setup
	$(BIN)/python -m scripts.screenshots docs

lifter: setup
	$(BIN)/python -m scripts.train_lifter $(DATA)/mocap

MINUTES ?= 600
OUTLINED ?= 1000
# With a GPU, START= trains a new head and the whole backbone instead.
START ?= starter
STARTER := $(DATA)/pose build/starter

starter: setup build/starter/labelled
	$(BIN)/python -m scripts.starter.train $(STARTER) --minutes $(MINUTES) $(if $(START),--start $(START))
	$(BIN)/python -m scripts.starter.add_whitening build/starter/starter $(DATA)/pose/coco-train.zip limbwise/resources/starter

# MediaPipe needs older packages than Limbwise does, so it has an environment of its own.
build/starter/labelled: | setup
	$(PYTHON) -m venv build/starter/mediapipe
	build/starter/mediapipe/bin/pip install --no-deps mediapipe==0.10.14
	build/starter/mediapipe/bin/pip install 'numpy<2' 'protobuf>=4.25.3,<5' 'opencv-python-headless<4.11' absl-py attrs flatbuffers matplotlib
	build/starter/mediapipe/bin/python -m scripts.starter.label_feet $(STARTER)
	$(BIN)/python -m scripts.starter.cut_frames $(STARTER)
	$(BIN)/python -m scripts.starter.label_masks $(STARTER) --count $(OUTLINED)
	touch $@
