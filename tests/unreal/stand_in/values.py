"""Structs, enums, names and containers. None of them is a built-in Python value."""

import math

from .engine import reflected


class _Words:
    def __init__(self, value=""):
        self._text = str(value)

    def __str__(self):
        return self._text

    def __repr__(self):
        return f'{type(self).__name__}("{self._text}")'

    def __eq__(self, other):
        return self._text == str(other)

    def __hash__(self):
        return hash(self._text)


class Name(_Words):
    def __init__(self, value="None"):
        super().__init__(value or "None")


class Text(_Words):
    pass


class _Container:
    def __init__(self, type=None):
        self._items = []

    @classmethod
    def _of(cls, items):
        container = cls()
        container._items = list(items)
        return container

    def copy(self):
        return self._of(self._items)

    def __eq__(self, other):
        return self._items == list(other)

    def __len__(self):
        return len(self._items)

    def __iter__(self):
        return iter(self._items)

    def __str__(self):
        return str(self._items)


class FixedArray(_Container):
    pass


class Array(_Container):
    def __getitem__(self, index):
        return self._items[index]

    def append(self, value):
        self._items.append(value)
        self._written()

    def _written(self):
        pass


class Set(_Container):
    def add(self, value):
        self._items += [value] * (value not in self._items)


class Map:
    def __init__(self, key, value):
        self._pairs = []

    def __setitem__(self, key, value):
        self._pairs.append((key, value))

    def items(self):
        return list(self._pairs)


@reflected
class MulticastDelegateBase:
    def __init__(self):
        self._callables = []

    def add_callable(self, callable):
        self._callables.append(callable)

    def broadcast(self, *arguments):
        for each in self._callables:
            each(*arguments)


class EnumBase:
    def __init_subclass__(cls, members):
        for value, name in enumerate(members.split()):
            member = cls()
            member.name, member.value = name, value
            setattr(cls, name, member)

    def __str__(self):
        return f"<{type(self).__name__}.{self.name}: {self.value}>"


class AppMsgType(EnumBase, members="OK"): ...


class AttachmentRule(EnumBase, members="KEEP_RELATIVE KEEP_WORLD"): ...


class DetachmentRule(EnumBase, members="KEEP_RELATIVE KEEP_WORLD"): ...


class ComponentMobility(EnumBase, members="STATIC STATIONARY MOVABLE"): ...


class DrawDebugTrace(EnumBase, members="NONE"): ...


class MultiBlockType(EnumBase, members="MENU_ENTRY TOOL_BAR_BUTTON"): ...


class PropertyAccessChangeNotifyMode(EnumBase, members="DEFAULT NEVER"): ...


class SlateParentWindowSearchMethod(EnumBase, members="ACTIVE_WINDOW MAIN_WINDOW"): ...


class ToolMenuStringCommandType(EnumBase, members="PYTHON"): ...


class TraceTypeQuery(EnumBase, members="TRACE_TYPE_QUERY1"): ...


@reflected
class StructBase:
    def __init_subclass__(cls, fields=""):
        cls._fields = fields.split()
        listing = "".join(f"- ``{name}`` (double):  [Read-Write]\n" for name in sorted(cls._fields))
        cls.__doc__ = f"**Editor Properties:** (see get_editor_property)\n\n{listing}"

    def _tuple(self):
        return tuple(getattr(self, name) for name in self._fields)

    def _text(self):
        texts = (v._text() if isinstance(v, StructBase) else f"{v:f}" for v in self._tuple())
        return f"({','.join(map('{}={}'.format, map(str.title, self._fields), texts))})"

    def get_editor_property(self, name):
        return getattr(self, name)

    def to_tuple(self):
        return self._tuple()

    def export_text(self):
        return self._text()

    def __str__(self):
        fields = ", ".join(f"{name}: {getattr(self, name)}" for name in self._fields)
        return f"<Struct '{type(self).__name__}' ({id(self):#x}) {{{fields}}}>"


class Vector(StructBase, fields="x y z"):
    def __init__(self, x=0.0, y=0.0, z=0.0):
        self.x, self.y, self.z = float(x), float(y), float(z)

    def __add__(self, other):
        return Vector(self.x + other.x, self.y + other.y, self.z + other.z)

    def __sub__(self, other):
        return self + other * -1

    def __mul__(self, other):
        return Vector(self.x * other, self.y * other, self.z * other)


class Rotator(StructBase, fields="roll pitch yaw"):
    def __init__(self, roll=0.0, pitch=0.0, yaw=0.0):
        self.roll, self.pitch, self.yaw = float(roll), float(pitch), float(yaw)

    def _quaternion(self):
        halves = [math.radians(angle) / 2 for angle in self._tuple()]
        (sr, sp, sy), (cr, cp, cy) = map(math.sin, halves), map(math.cos, halves)
        return Quat(
            cr * sp * sy - sr * cp * cy,
            -cr * sp * cy - sr * cp * sy,
            cr * cp * sy - sr * sp * cy,
            cr * cp * cy + sr * sp * sy,
        )


@reflected
class Quat(StructBase, fields="x y z w"):
    def __init__(self, x=0.0, y=0.0, z=0.0, w=1.0):
        self.x, self.y, self.z, self.w = x, y, z, w

    def _rotator(self):
        x, y, z, w = self._tuple()
        roll = math.atan2(-2 * (w * x + y * z), 1 - 2 * (x * x + y * y))
        pitch = math.asin(max(-1, min(1, 2 * (z * x - w * y))))
        yaw = math.atan2(2 * (w * z + x * y), 1 - 2 * (y * y + z * z))
        return Rotator(*map(math.degrees, (roll, pitch, yaw)))

    def rotator(self):
        return self._rotator()


@reflected
class Transform(StructBase, fields="rotation translation scale3d"):
    def __init__(self, location=(0, 0, 0), rotation=(0, 0, 0), scale=(1, 1, 1)):
        self.translation, self.scale3d = Vector(*numbers(location)), Vector(*numbers(scale))
        self.rotation = Rotator(*numbers(rotation))._quaternion()

    def is_near_equal(
        self, b, location_tolerance=1e-4, rotation_tolerance=1e-4, scale3d_tolerance=1e-4
    ):
        tolerances = rotation_tolerance, location_tolerance, scale3d_tolerance
        return all(
            math.dist(ours._tuple(), theirs._tuple()) <= tolerance
            for ours, theirs, tolerance in zip(self._tuple(), b._tuple(), tolerances, strict=True)
        )


class HitResult(StructBase):
    """Its fields can be had only by position."""

    def _tuple(self):
        return True, False, 0.0, 0.0, self._point, self._point

    def _text(self):
        return f"(bBlockingHit=True,ImpactPoint={self._point._text()})"


class TopLevelAssetPath(StructBase, fields="asset_name"): ...


class AssetData(StructBase, fields="package_name asset_name asset_class_path"): ...


class AssetRegistryDependencyOptions(StructBase):
    def __init__(
        self, include_soft_package_references=False, include_hard_package_references=False
    ):
        self._finds_any = include_soft_package_references or include_hard_package_references


def numbers(value):
    """Where a struct is expected, the engine takes a sequence too."""
    return value._tuple() if isinstance(value, StructBase) else tuple(map(float, value))
