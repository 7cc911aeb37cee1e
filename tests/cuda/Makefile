# The programs of tests/cuda/run, which need no TensorFlow. Run make from the repository's root.
OUT := build/cuda_check
NVCC ?= nvcc
ARCHITECTURE ?= native
LAUNCHER := $(shell command -v ccache)
FAMILIES := $(basename $(notdir $(wildcard kernels/core/ragged/*.h)))

COMPILE := $(LAUNCHER) $(CXX) -std=c++17 -O1 -fPIC -I. -MMD -c
# The fibers' stacks are unknown to AddressSanitizer, so it watches only the heap and globals.
SANITIZED := -fsanitize=address --param=asan-stack=0
EMULATED := -O0 -Itests/cuda/emulator -fno-strict-aliasing
CUDA := $(LAUNCHER) $(NVCC) -std=c++17 -O3 -DNDEBUG -I. -arch=$(ARCHITECTURE) -MMD -c \
  --extended-lambda --expt-relaxed-constexpr

CPU ?= $(FAMILIES:%=$(OUT)/%_baseline.o) $(OUT)/isa.o $(OUT)/shapes.o

$(OUT)/host: $(CPU) $(FAMILIES:%=$(OUT)/%_emulated.o) $(OUT)/emulator.o $(OUT)/cub.o $(OUT)/host_main.o
	$(CXX) -fsanitize=address -pthread $^ -o $@

$(OUT)/device: $(CPU) $(FAMILIES:%=$(OUT)/%_gpu.o) $(OUT)/cub_gpu.o $(OUT)/device_main.o $(OUT)/cub_peers.o
	$(NVCC) -arch=$(ARCHITECTURE) $^ -o $@

$(OUT)/%_baseline.o: kernels/core/ragged/%.h
	$(COMPILE) -DRX_FAMILY=$* kernels/core/unit.cc -o $@

$(OUT)/%_emulated.o: kernels/core/ragged/%.h
	$(COMPILE) $(SANITIZED) $(EMULATED) -DRX_FAMILY=$* -DRX_TARGET=gpu kernels/core/unit.cc -o $@

$(OUT)/%_gpu.o: kernels/core/ragged/%.h
	$(CUDA) -lineinfo -DRX_FAMILY=$* -DRX_TARGET=gpu -x cu kernels/core/unit.cc -o $@

$(OUT)/isa.o $(OUT)/shapes.o: $(OUT)/%.o: kernels/core/%.cc
	$(COMPILE) $< -o $@

$(OUT)/cub_gpu.o: kernels/core/cuda/cub.cu
	$(CUDA) -DRX_TARGET=gpu $< -o $@

$(OUT)/emulator.o $(OUT)/cub.o: $(OUT)/%.o: tests/cuda/emulator/%.cc
	$(COMPILE) $(EMULATED) -O2 $< -o $@

$(OUT)/host_main.o: tests/cuda/host_main.cc
	$(COMPILE) $(EMULATED) $< -o $@

$(OUT)/device_main.o: tests/cuda/device_main.cc
	$(CUDA) -O1 $< -o $@

$(OUT)/cub_peers.o: tests/cuda/cub_peers.cu
	$(CUDA) $< -o $@

-include $(wildcard $(OUT)/*.d)
