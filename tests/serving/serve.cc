// Runs a SavedModel as TF Serving does: in TensorFlow's C++ runtime, with XLA off and no Python.
//
// Usage: serve LIBTENSORFLOW_CC MODEL INPUT_TENSOR OUTPUT_TENSOR...
// Each line of standard input is a batch: words that are "x" and then a text's bytes in hex.
// Each line of standard output is a JSON list of the outputs, as [shape, flat values]. Strings are in hex.

#include <dlfcn.h>

#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <sstream>
#include <string>
#include <vector>

#include "tensorflow/c/c_api.h"

// The library is opened at run time, since linking with it takes half a minute.
static void* library;
#define CALL(function) reinterpret_cast<decltype(&function)>(dlsym(library, #function))

static void require_ok(TF_Status* status) {
  if (CALL(TF_GetCode)(status) == TF_OK) return;
  std::fprintf(stderr, "%s\n", CALL(TF_Message)(status));
  std::exit(1);
}

static TF_Output find_tensor(TF_Graph* graph, const std::string& name) {
  size_t colon = name.rfind(':');
  TF_Operation* operation = CALL(TF_GraphOperationByName)(graph, name.substr(0, colon).c_str());
  return {operation, std::stoi(name.substr(colon + 1))};
}

static TF_Tensor* read_batch(const std::string& line) {
  std::vector<std::string> texts;
  std::istringstream words(line);
  for (std::string word; words >> word;) {
    std::string& text = texts.emplace_back();
    for (size_t i = 1; i < word.size(); i += 2) text += char(std::stoi(word.substr(i, 2), nullptr, 16));
  }
  int64_t rows = texts.size();
  TF_Tensor* batch = CALL(TF_AllocateTensor)(TF_STRING, &rows, 1, rows * sizeof(TF_TString));
  auto* cells = static_cast<TF_TString*>(CALL(TF_TensorData)(batch));
  for (int64_t row = 0; row < rows; ++row) {
    CALL(TF_StringInit)(cells + row);
    CALL(TF_StringCopy)(cells + row, texts[row].data(), texts[row].size());
  }
  return batch;
}

static void print_value(TF_Tensor* tensor, int64_t place) {
  void* data = CALL(TF_TensorData)(tensor);
  switch (CALL(TF_TensorType)(tensor)) {
    case TF_FLOAT:  // nan and inf are not JSON, so the reader fails on them
      std::printf("%.9g", static_cast<float*>(data)[place]);
      break;
    case TF_INT32:
      std::printf("%d", static_cast<int32_t*>(data)[place]);
      break;
    case TF_BOOL:
      std::printf(static_cast<bool*>(data)[place] ? "true" : "false");
      break;
    case TF_STRING: {
      TF_TString* cell = static_cast<TF_TString*>(data) + place;
      std::printf("\"");
      for (size_t i = 0; i < CALL(TF_StringGetSize)(cell); ++i) {
        std::printf("%02x", static_cast<unsigned char>(CALL(TF_StringGetDataPointer)(cell)[i]));
      }
      std::printf("\"");
      break;
    }
    default:
      std::fprintf(stderr, "An output has the unexpected type %d.\n", CALL(TF_TensorType)(tensor));
      std::exit(1);
  }
}

static void print_tensor(TF_Tensor* tensor) {
  std::printf("[[");
  for (int axis = 0; axis < CALL(TF_NumDims)(tensor); ++axis) {
    std::printf("%s%lld", axis ? "," : "", static_cast<long long>(CALL(TF_Dim)(tensor, axis)));
  }
  std::printf("],[");
  for (int64_t place = 0; place < CALL(TF_TensorElementCount)(tensor); ++place) {
    if (place) std::printf(",");
    print_value(tensor, place);
  }
  std::printf("]]");
}

int main(int argc, char** argv) {
  library = dlopen(argv[1], RTLD_LAZY | RTLD_GLOBAL);
  if (!library) {
    std::fprintf(stderr, "%s\n", dlerror());
    return 1;
  }
  reinterpret_cast<void (*)()>(dlsym(library, "_ZN10tensorflow21DisableXlaCompilationEv"))();
  TF_Status* status = CALL(TF_NewStatus)();
  TF_Graph* graph = CALL(TF_NewGraph)();
  const char* tag = "serve";
  TF_Session* session = CALL(TF_LoadSessionFromSavedModel)(CALL(TF_NewSessionOptions)(), nullptr, argv[2], &tag,
                                                           1, graph, nullptr, status);
  require_ok(status);

  TF_Output input = find_tensor(graph, argv[3]);
  std::vector<TF_Output> outputs;
  for (int i = 4; i < argc; ++i) outputs.push_back(find_tensor(graph, argv[i]));

  for (std::string line; std::getline(std::cin, line);) {
    TF_Tensor* batch = read_batch(line);
    std::vector<TF_Tensor*> results(outputs.size());
    CALL(TF_SessionRun)(session, nullptr, &input, &batch, 1, outputs.data(), results.data(),
                        outputs.size(), nullptr, 0, nullptr, status);
    require_ok(status);
    for (size_t i = 0; i < results.size(); ++i) {
      std::printf(i ? "," : "[");
      print_tensor(results[i]);
    }
    std::printf("]\n");
  }
}
