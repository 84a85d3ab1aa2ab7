"""Python's wrappers of objects. Plain setters neither record an undo step nor mark a package."""

import functools
import inspect
import re
import weakref

from .engine import NativeType, reflected
from .things import TRANSIENT, Thing, things, unique
from .values import Array, PropertyAccessChangeNotifyMode

wrappers = weakref.WeakValueDictionary()
kinds = {}


def wrap(value):
    if isinstance(value, tuple | list):
        return Array._of(map(wrap, value))
    if not isinstance(value, Thing):
        return value
    if (wrapper := wrappers.get(value)) is None:
        wrapper = wrappers[value] = object.__new__(kinds[value.kind])
        wrapper._wrapped = value
    return wrapper


@functools.cache
def only(kind):
    return kind()


def unwrap(value):
    if isinstance(value, tuple | list | Array):
        return tuple(map(unwrap, value))
    return value._thing if isinstance(value, Object) else value


@reflected
class Object(metaclass=NativeType):
    _editor_properties = ("bThrottleCPUWhenNotForeground",)

    def __init_subclass__(cls, properties=""):
        kinds[cls.__name__] = cls
        inherited = () if cls.__base__ is Object else cls._editor_properties
        names = (*inherited, *properties.split())
        doc = "".join(f"- ``{name}`` (T):  [Read-Write]\n" for name in names)
        type.__setattr__(cls, "_editor_properties", names)
        type.__setattr__(cls, "__doc__", doc)

    def __init__(self, outer=None, name="None"):
        kind = type(self).__name__
        properties = dict.fromkeys(self._editor_properties, "")
        self._wrapped = Thing(kind, f"{TRANSIENT.path}.{unique(kind)}", TRANSIENT, **properties)

    @property
    def _thing(self):
        if self._wrapped.purged:
            raise Exception(f"{type(self).__name__}: Internal Error - ObjectInstance is null!")
        return self._wrapped

    def __str__(self):
        return f"<Object '{self._thing.path}' ({id(self):#x}) Class '{type(self).__name__}'>"

    def __hash__(self):
        return hash(self._thing)

    def get_path_name(self):
        return self._thing.path

    def get_name(self):
        return self._thing.path.rpartition(".")[2]

    def get_class(self):
        path = f"/Script/Engine.{self._thing.kind}"
        return wrap(things.get(path) or Thing("Class", path, TRANSIENT))

    def get_package(self):
        return wrap(self._thing.package)

    def modify(self, always_mark_dirty=True):
        return self._thing.modify(always_mark_dirty)

    def get_editor_property(self, name):
        return self._live(name)

    def call_method(self, name, *args, **kwargs):
        """The engine's own function is called, and not the entry in the type's dictionary."""
        member = inspect.getattr_static(self, re.sub(r"(?<=.)([A-Z])", r"_\1", name).lower())
        return inspect.unwrap(member)(self, *(args[0] if args else ()))

    def _live(self, name):
        """An array writes through to its object, and tells nobody."""
        value = wrap(self._property(name))
        if isinstance(value, Array):
            value._written = lambda: self._thing.properties.update({name: unwrap(value)})
        return value

    def set_editor_property(self, name, value, notify_mode=PropertyAccessChangeNotifyMode.DEFAULT):
        if self._property(name) != unwrap(value):
            if notify_mode is not PropertyAccessChangeNotifyMode.NEVER:
                self._thing.modify()
            self._thing.properties[name] = unwrap(value)

    def _property(self, name):
        if name not in self._editor_properties:
            kind = type(self).__name__
            raise Exception(f"{kind}: Failed to find property '{name}' for attribute '{name}'")
        return self._thing[name]


kinds["Object"] = Object


class Class(Object): ...


class Package(Object): ...


class World(Object): ...


class Blueprint(Object): ...


class Interface(Object): ...


class BlueprintFunctionLibrary(Object): ...


class Subsystem(Object): ...


class StaticMesh(Object): ...


class MaterialInterface(Object): ...


class MaterialInstanceConstant(MaterialInterface): ...


class Material(MaterialInterface, properties="two_sided"): ...


@reflected
class AssetImportTask(Object, properties="filename"):
    @property
    def filename(self):
        return self._thing["filename"]

    @filename.setter
    def filename(self, value):
        self._thing.properties["filename"] = value
