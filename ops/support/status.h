// The boundary between the core's exceptions and TensorFlow's statuses.
#ifndef OPS_SUPPORT_STATUS_H_
#define OPS_SUPPORT_STATUS_H_

#include <new>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/strings/cord.h"
#include "kernels/core/error.h"

namespace ragged_ext {

// The Python function that the user called: the op's attribute `caller`, or else its `function`, or
// else `fallback`.
template <class Op>
std::string CallerOf(const Op& op, const std::string& fallback) {
  std::string name;
  for (const char* attribute : {"caller", "function"}) {
    if (op.GetAttr(attribute, &name).ok() && !name.empty()) return name;
  }
  return fallback;
}

// Runs `body`, and reports what it throws in the name of the Python function `function`.
template <class Body>
absl::Status Guarded(std::string_view function, const Body& body) {
  const auto message = [&](const std::exception& error) {
    return Join(function, ": ", error.what());
  };
  try {
    body();
    return absl::OkStatus();
  } catch (const InvalidShape& error) {
    // The payload lets an eager call raise the ValueError that tracing would.
    absl::Status status = absl::InvalidArgumentError(message(error));
    status.SetPayload("ragged_ext/shape", absl::Cord("1"));
    return status;
  } catch (const InvalidInput& error) {
    return absl::InvalidArgumentError(message(error));
  } catch (const OutOfMemory& error) {
    return absl::ResourceExhaustedError(message(error));
  } catch (const std::bad_alloc&) {
    return absl::ResourceExhaustedError(Join(function, ": out of memory"));
  } catch (const std::exception& error) {
    return absl::InternalError(message(error));
  }
}

template <class Error = InvalidInput>
void Check(const absl::Status& status) {
  if (!status.ok()) Fail<Error>(status.message());
}

}  // namespace ragged_ext

#endif  // OPS_SUPPORT_STATUS_H_
