"""All that a toolset's module takes from the runtime.

Each name has a leading underscore, which no class or field from a spec can have.
"""

from .model import ABSENT as _ABSENT
from .model import AliasedModel as _AliasedModel
from .model import Model as _Model
from .model import NotBoolean as _NotBoolean
from .model import Number as _Number
from .model import Omittable as _Omittable
from .model import OnlyBoolean as _OnlyBoolean
from .model import OpenModel as _OpenModel
from .model import OrAbsent as _OrAbsent
from .package import LazyType as _LazyType
from .package import attributes as _attributes
from .policy import Policy as _Policy
from .real_types import UUID as _UUID
from .real_types import Converted as _Converted
from .real_types import Date as _Date
from .real_types import DateTime as _DateTime
from .real_types import Decimal as _Decimal
from .real_types import DecimalNumber as _DecimalNumber
from .real_types import IsoDateTime as _IsoDateTime
from .real_types import Time as _Time
from .tool import Bound as _Bound
from .tool import Tool as _Tool
from .tool import bind_all as _bind_all
from .toolset import Toolset as _Toolset

# A tuple, because the names in an `__all__` list become public names of the package.
__all__ = (
    "_ABSENT", "_AliasedModel", "_Bound", "_Converted", "_Date", "_DateTime", "_IsoDateTime", "_Decimal",
    "_DecimalNumber", "_LazyType", "_Model", "_NotBoolean", "_Number", "_Omittable",
    "_OnlyBoolean", "_OpenModel", "_OrAbsent", "_Policy", "_Time", "_Tool", "_Toolset",
    "_UUID", "_attributes", "_bind_all",
)  # fmt: skip
