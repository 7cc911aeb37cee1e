"""When calls emit stock ops in the place of the library's, and which function does so for an op."""

import contextlib
import inspect
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from typing import Any

import tensorflow as tf

from tensorflow_ragged_ext._core.internals import in_xla_context, key_traces_by, partial_constant

is_requested = ContextVar("is_requested", default=False)
#: The function that the user called, while one of its ops is being lowered.
caller = ContextVar("caller", default="")
#: By the names in `library.ops`.
LOWERINGS: dict[str, Callable[..., Any]] = {}
REFUSALS: dict[str, str] = {}
_TAKE_ANY_RANK: set[str] = set()


class NotLowerableError(NotImplementedError):
    """Stock ops cannot do what a call asks, or XLA cannot compile them."""

    # AutoGraph keeps an error's type only if it has this constructor.
    __init__ = Exception.__init__


@contextlib.contextmanager
def portable() -> Iterator[None]:
    """Makes this thread's calls emit only stock ops, so that their graph runs without this package.

    The results are the same. A `tf.function` keeps separate traces for inside and outside the
    block, and `tf.saved_model.save` traces again, so save inside it. Under `jit_compile=True` the
    stock ops are used without asking.

    Examples:
        >>> with rx.portable():
        ...     traced = tf.function(lambda: rx.softmax([[0.0, 0.0], [5.0]]))
        ...     graph = traced.get_concrete_function().graph
        ...     traced().to_list()
        [[0.5, 0.5], [1.0]]
        >>> any("RaggedExt" in op.type for op in graph.get_operations())
        False

    Returns:
        A context manager.

    Raises:
        NotImplementedError: From a call inside the block that stock ops cannot reproduce. It names
            the function and the reason.
    """
    token = is_requested.set(True)
    try:
        yield
    finally:
        is_requested.reset(token)


def under_xla() -> bool:
    """Whether what is being traced will be compiled."""
    return not tf.executing_eagerly() and in_xla_context()


def is_lowering() -> bool:
    """Whether `library.ops` emits stock ops now."""
    return is_requested.get() or under_xla()


key_traces_by(lambda: (is_requested.get(), under_xla()))


def lowering[F: Callable[..., Any]](name: str, *, any_rank: bool = False) -> Callable[[F], F]:
    """Registers a function that says the op `library.ops.NAME` in stock ops.

    It gets the op's arguments in the op's order, without `caller` and `name`, and with all inputs
    as tensors. Their ranks are known, unless it takes `any_rank`. The op's shape function has
    accepted them, and will give the results their static shapes. It may return None for a result
    that has no elements, and integers of another width.
    """

    def register(function: F) -> F:
        LOWERINGS[name] = function
        if any_rank:
            _TAKE_ANY_RANK.add(name)
        return function

    return register


def no_lowering(*names: str, reason: str) -> None:
    """States why the ops are refused."""
    REFUSALS.update(dict.fromkeys(names, reason))


def refusal(reason: str, function: str = "") -> NotLowerableError:
    """The error to raise. Inside a lowering, the function's name is known."""
    goal = "be compiled by XLA" if under_xla() else "be made portable"
    message = f"{function or caller.get()} cannot {goal}: {reason}"
    error: NotLowerableError = NotLowerableError(message)
    return error


@contextlib.contextmanager
def lowering_for(function: str, scope: str | None = None) -> Iterator[None]:
    """Names the errors and the ops inside. A wrapper that lowers its call itself enters this."""
    token = caller.set(function)
    try:
        with tf.name_scope(scope or function):
            yield
    finally:
        caller.reset(token)


def lower(name: str, op: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """Runs an op's lowering."""
    bound = inspect.signature(op).bind(*args, **kwargs)
    bound.apply_defaults()
    given = bound.arguments
    function = tf.compat.as_str(
        given.get("caller") or given.get("function") or caller.get() or name
    )
    if name not in LOWERINGS:
        raise refusal(REFUSALS.get(name, f"its op {name} has no lowering"), function)
    scope = given.pop("name") or name
    models = _infer(op, given)
    given.pop("caller", None)
    with lowering_for(function, scope):
        for argument in tf.nest.flatten(models)[0].op.op_def.input_arg:
            key = argument.name if argument.name in given else f"{argument.name}_"
            is_list = argument.number_attr or argument.type_list_attr
            tensors = [
                tf.convert_to_tensor(each, argument.type or None)
                for each in (given[key] if is_list else [given[key]])
            ]
            if name not in _TAKE_ANY_RANK and any(each.shape.rank is None for each in tensors):
                raise refusal("the ranks of its arguments must be known when tracing")
            if under_xla() and any(each.dtype is tf.string for each in tensors):
                raise refusal("XLA has no strings")
            given[key] = tensors if is_list else tensors[0]
        results = tf.nest.flatten(LOWERINGS[name](*given.values()))
        pairs = zip(results, tf.nest.flatten(models), strict=True)
        return tf.nest.pack_sequence_as(models, [_like(*pair) for pair in pairs])


def _infer(op: Callable[..., Any], arguments: dict[str, Any]) -> Any:
    """The op's results in a graph that is thrown away: its shape function checks and infers."""
    leaves = tf.nest.flatten(arguments)
    constants = [partial_constant(each) if tf.is_tensor(each) else None for each in leaves]

    def stand_in(leaf: Any, constant: Any) -> Any:
        if not tf.is_tensor(leaf):
            return leaf
        if constant is None:
            return tf.compat.v1.placeholder(leaf.dtype, leaf.shape)
        if type(constant) is list:
            return tf.stack([stand_in(tf.constant(0, leaf.dtype), each) for each in constant])
        return tf.constant(constant, leaf.dtype)

    with tf.Graph().as_default():
        return op(
            **tf.nest.pack_sequence_as(arguments, [*map(stand_in, leaves, constants, strict=True)])
        )


def _like(result: tf.Tensor | None, model: tf.Tensor) -> tf.Tensor:
    if result is None:
        return tf.zeros([size or 0 for size in model.shape], model.dtype)
    if tf.is_tensor(result) and result.dtype.is_integer and model.dtype.is_integer:
        result = tf.cast(result, model.dtype)
    result = tf.convert_to_tensor(result, model.dtype)
    result.set_shape(model.shape)
    return result
