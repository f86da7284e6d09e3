"""An app's inputs, and the values derived from them. No widget is involved, so a script can use it too."""

import inspect
import threading
from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property, partial
from typing import Any, ClassVar, Generic, TypeVar, cast, get_origin

import traitlets
from pydantic import ConfigDict, TypeAdapter, ValidationError

from chemwidgets.common.errors import Cancelled, InputError, require_choice
from chemwidgets.common.progress import Progress
from chemwidgets.widgets.kit.activity import Activity
from chemwidgets.widgets.kit.reactive import Computed, Outcome, Pending, same, tick, tracked

T = TypeVar("T")

VIEW = object()
"""Marks a setting that only chooses what to look at: `Annotated[str, VIEW]`. It is saved, but is no step to undo."""

# The faults that pydantic words with no term of Python, and by their first word, others that a person can make.
_PLAIN_FAULTS = {"greater_than", "greater_than_equal", "less_than", "less_than_equal", "multiple_of", "finite_number"}
_PLAIN_FAULTS |= {"literal_error", "value_error"}
_FAULT_WORDS = {
    "int": "The value should be a whole number",
    "float": "The value should be a number",
    "too": "There are too few or too many values",
    "missing": "A value is missing",
}


class BadSetting(InputError):
    """A value that its annotation refuses. Only a programmer is told the setting's name: a control adds its label."""

    def __init__(self, error: ValidationError, name: str) -> None:
        fault = error.errors()[0]
        cause = fault.get("ctx", {}).get("error")
        if isinstance(cause, InputError):
            reason = cause.plain
        elif fault["type"] in _PLAIN_FAULTS:
            reason = fault["msg"].removeprefix("Value error, ").replace("Input should", "The value should", 1)
        else:
            reason = _FAULT_WORDS.get(fault["type"].split("_")[0], "A value is not of the kind that is needed")
        place = ".".join(map(str, (name, *fault["loc"][1:])))
        super().__init__(
            f"{reason[:1].upper()}{reason[1:].removesuffix('.')}.", f"Bad value for {place}: {fault['msg']}"
        )


class _Setting(traitlets.TraitType):  # type: ignore[type-arg]  # it takes no arguments in Colab's traitlets
    """A trait that is checked, saved and loaded by its type annotation."""

    def __init__(self, annotation: Any, default: Any) -> None:
        super().__init__(default_value=default, allow_none=False)
        self.annotation = annotation
        self.is_view = VIEW in getattr(annotation, "__metadata__", ())

    @cached_property
    def _adapter(self) -> TypeAdapter[Any]:
        # Wrapped in a tuple because pydantic takes no config for a bare dataclass.
        return TypeAdapter(tuple[self.annotation], config=ConfigDict(ser_json_inf_nan="strings"))  # type: ignore[name-defined]

    def validate(self, obj: Any, value: Any) -> Any:
        try:
            return self._adapter.validate_python((value,))[0]
        except ValidationError as error:
            raise BadSetting(error, str(self.name)) from error

    def dump(self, value: Any) -> bytes:
        return self._adapter.dump_json((value,))[1:-1]

    def __get__(self, obj: Any, cls: Any = None) -> Any:
        return self if obj is None else tracked(partial(self.get, obj))

    def set(self, obj: Any, value: Any) -> None:
        value = self.validate(obj, value)
        old = obj._trait_values.get(self.name, traitlets.Undefined)
        if not same(old, value):  # traitlets alone takes an equal array for a change
            with obj.batch():
                obj._trait_values[self.name] = value
                tick()
                obj._notify_trait(self.name, old, value)


class State(traitlets.HasTraits):
    """An app's inputs. Subclass it, and declare each input as an annotated class attribute.

    Each becomes a trait that is checked against its annotation, saved with the work, and undone. Values are never
    edited in place: assign a new tuple, mapping or table.

    Parameters
    ----------
    **values
        Inputs that are to differ from their defaults.

    Attributes
    ----------
    activity : Activity
        Runs background jobs, and puts questions to the user.

    Examples
    --------
    >>> from chemwidgets.widgets.kit import State
    >>> class Decay(State):
    ...     rate: float = 0.1
    >>> state = Decay(rate=0.2)
    >>> state.rate = 0.3
    >>> state.snapshot()
    {'rate': 0.3}
    """

    declared: ClassVar[dict[str, _Setting]] = {}

    def __init_subclass__(cls) -> None:
        cls.declared = dict(cls.declared)
        plain_bases = [base for base in cls.__bases__ if not issubclass(base, State)]  # such as a science's fields
        for owner in (*plain_bases, cls):
            for name, annotation in inspect.get_annotations(owner, eval_str=True).items():
                if cast(object, get_origin(annotation)) is not ClassVar:
                    setting = cls.declared[name] = _Setting(annotation, vars(owner).get(name, traitlets.Undefined))
                    setattr(cls, name, setting)
                    setting.class_init(cls, name)

    def __init__(self, **values: Any) -> None:
        self._lock = threading.RLock()  # JupyterLab handles widget messages and cells on different threads
        self._depth = 0
        self._cache: dict[object, Any] = {}
        self.activity = Activity(self.batch)
        self._listeners: list[Callable[[], None]] = [self.activity.resume]
        super().__init__()
        self.replace(values)

    @contextmanager
    def batch(self) -> Iterator[None]:
        """Make several changes as one: views redraw once, and an error undoes them all.

        Yields
        ------
        None
            Use it as `with state.batch():`.
        """
        with self._lock:
            before = self.snapshot()
            self._depth += 1
            try:
                yield
            except Exception:
                self.set(**before)
                raise
            finally:
                try:
                    if self._depth == 1:
                        tick()
                        for listener in self._listeners:
                            listener()
                finally:
                    self._depth -= 1

    def subscribe(self, listener: Callable[[], None]) -> None:
        """Have a function called once after each batch of changes.

        Parameters
        ----------
        listener : callable
            Takes no arguments.
        """
        self._listeners.append(listener)

    def set(self, **changes: Any) -> None:
        """Change several settings as one.

        Parameters
        ----------
        **changes
            The new values, by name.
        """
        with self.batch():
            for name, value in changes.items():
                self._require_declared(name)
                if value is not self._trait_values.get(name, traitlets.Undefined):
                    setattr(self, name, value)

    def replace(self, values: Mapping[str, Any]) -> None:
        """Start afresh from some values. Every other setting returns to its default.

        Parameters
        ----------
        values : mapping
            The values, by name.
        """
        complete = {name: setting.default_value for name, setting in self.declared.items()} | dict(values)
        for name, value in complete.items():
            if value is traitlets.Undefined:
                raise InputError("A setting is missing.", f"Give {name!r}.")
        self.set(**complete)

    def _require_declared(self, name: str) -> None:
        try:
            require_choice(name, self.declared, "setting")
        except InputError as error:
            raise InputError("A setting is unknown to this version of the app.", error.plain) from None

    def setter(self, name: str, key: Hashable | None = None) -> Callable[[Any], None]:
        """Make the callback with which a control changes a setting.

        Parameters
        ----------
        name : str
            The setting.
        key : hashable, optional
            For a setting that is a mapping, the one key to change.

        Returns
        -------
        callable
            Takes the new value.
        """
        return lambda value: self.set(**{name: value if key is None else {**getattr(self, name), key: value}})

    def settle(self, option: str, value: Any) -> None:
        """Take the answer to a `NeedsChoice` that a view or a derived value raised.

        By default the answer becomes the setting of that name.

        Parameters
        ----------
        option : str
            The keyword that was asked about.
        value : object
            The answer.
        """
        self.set(**{option: value})

    def undoing(self, settings: dict[str, Any]) -> dict[str, Any]:
        """Decide what Undo or Redo may put back. Override it for what cannot be taken back, such as a spent budget.

        Parameters
        ----------
        settings : dict
            The earlier or later values, by name.

        Returns
        -------
        dict
            The values to put back.
        """
        return settings

    def snapshot(self) -> dict[str, Any]:
        """Give every setting's value.

        Returns
        -------
        dict
            The values, by name.
        """
        return dict(self._trait_values)

    def retry(self) -> None:
        """Start again any background value that was cancelled."""
        with self.batch():
            for slot in self._cache.values():
                if isinstance(slot, _Slot) and isinstance(slot.result.error, Cancelled):
                    slot.plan = None


class derived(Generic[T]):
    """Make a method of a `State` a property that is cached until something that it read changes.

    Parameters
    ----------
    method : callable
        Works out the value from settings and other derived values.

    Examples
    --------
    >>> from chemwidgets.widgets.kit import State, derived
    >>> class Decay(State):
    ...     rate: float = 0.1
    ...     @derived
    ...     def lifetime(self):
    ...         return 1 / self.rate
    >>> Decay(rate=0.5).lifetime
    2.0
    """

    def __init__(self, method: Callable[[Any], T]) -> None:
        self._method = method
        self.__doc__ = method.__doc__

    def __get__(self, state: State | None, owner: type | None = None) -> T:
        if state is None:
            return cast(T, self)
        if self not in state._cache:
            state._cache[self] = self._source(state)
        outcome: Outcome[T] = tracked(state._cache[self].outcome)
        return outcome.unwrap()

    def _source(self, state: State) -> Any:
        return Computed(partial(self._method, state))


class background(derived[T]):
    """Make a derived value that is slow, and so is worked out in a thread.

    The work starts when the value is first read. Until it is done, reading raises `Pending`, and the views
    that need it keep their last picture, dimmed. In a script it runs inline.

    Parameters
    ----------
    method : callable
        Reads its inputs, and returns the work as `lambda progress: ...`. The work must not read the state.

    Examples
    --------
    >>> from chemwidgets.widgets.kit import State, background
    >>> class Series(State):
    ...     terms: int = 100
    ...     @background
    ...     def total(self):
    ...         terms = self.terms
    ...         return lambda progress: sum(range(terms))
    >>> Series().total
    4950
    """

    def __init__(self, method: Callable[[Any], Callable[[Progress], T]]) -> None:
        super().__init__(cast(Any, method))

    def _source(self, state: State) -> Any:
        return _Slot(super()._source(state), state.activity)


class _Slot:
    """One state's copy of a background value."""

    def __init__(self, planner: Computed[Callable[[Progress], Any]], activity: Activity) -> None:
        self.plan: Outcome[Any] | None = None
        self.result: Outcome[Any] = Outcome(error=Pending())
        self._planner = planner
        self._activity = activity
        self._runner = activity.new_runner()
        self._submitting = False

    def outcome(self) -> Outcome[Any]:
        plan = self._planner.outcome()
        if plan is not self.plan:
            self.plan, self._submitting = plan, True
            self._runner.cancel()
            self.result = plan if plan.error else Outcome(error=Pending())
            if not plan.error:
                self._runner.submit(plan.unwrap(), self._publish)
            self._submitting = False
        return self.result

    def _publish(self, result: Outcome[Any]) -> None:
        self.result = result
        if not self._submitting:
            self._activity.announce()
