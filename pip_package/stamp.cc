// Names the TensorFlow of this build. Python reads it from the file before loading the library,
// which under another TensorFlow would fail obscurely, or crash.
#define RX_QUOTE(text) #text
#define RX_QUOTE_VALUE(macro) RX_QUOTE(macro)

extern "C" [[gnu::visibility("default")]] const char ragged_ext_stamp[] =
    "RaggedExt for TensorFlow " RX_QUOTE_VALUE(RAGGED_EXT_TENSORFLOW);
